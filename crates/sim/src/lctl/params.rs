//! The list of one host's parameters.

use std::fmt::Display;
use std::ops::Range;

use super::text::Text;
use crate::site::description::Site;

/// How a parameter is printed.
pub(super) enum Content<'a> {
    /// The body is computed only if a pattern matches the name.
    Body(Box<dyn Fn(&mut Text) + 'a>),
    /// The `job_stats` of this target, which can be too large to hold in memory.
    JobStats(usize),
    /// The parameter exists, but `lctl` prints nothing for it.
    Empty,
}

/// Every parameter of a host at one time, except the files of exports.
pub(super) struct Params<'a> {
    site: &'a Site,
    pub list: Vec<(String, Content<'a>)>,
}

impl<'a> Params<'a> {
    pub fn new(site: &'a Site) -> Self {
        let list = Vec::new();
        Self { site, list }
    }

    pub fn add(&mut self, name: impl Into<String>, content: Content<'a>) {
        self.list.push((name.into(), content));
    }

    /// Adds a parameter whose body `print` writes.
    pub fn file(&mut self, name: impl Into<String>, print: impl Fn(&mut Text) + 'a) {
        self.add(name, Content::Body(Box::new(print)));
    }

    /// Adds a parameter whose value takes work to compute.
    pub fn computed<T: Display>(&mut self, name: impl Into<String>, value: impl Fn() -> T + 'a) {
        self.file(name, move |text| _ = text.put(&format!("{}\n", value())));
    }

    pub fn value(&mut self, name: impl Into<String>, value: impl Display + 'a) {
        self.file(name, move |text| _ = text.put(&format!("{value}\n")));
    }

    /// Adds the list of OBD devices. Each is given as its type and name.
    pub fn add_devices(&mut self, devices: Vec<String>) {
        self.file("devices", move |text| {
            for (index, device) in devices.iter().enumerate() {
                text.put(&format!("{index:3} UP {device} uuid 4\n"));
            }
        });
    }

    /// Adds a `stats` file whose counters cover `period`.
    pub fn stats(
        &mut self,
        name: impl Into<String>,
        period: &Range<f64>,
        counters: impl Fn(&mut Text) + 'a,
    ) {
        let [start, snapshot] = [period.start, period.end].map(|at| self.site.date_ns(at));
        self.file(name, move |text| {
            text.header(start, snapshot);
            counters(text);
        });
    }
}
