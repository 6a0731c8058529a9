//! Sorting by any column: the names that `--sort-by` takes, and the order of a column's values.

use std::cmp::Ordering;

use super::definition::Query;
use super::field::Field;
use super::key::Key;
use super::row::{self, Row, Sort};
use super::view::View;
use crate::frame::Frame;
use crate::host_role::HostRole;
use crate::table::{Unit, Value};
use crate::text::{natural_order, natural_prefix};
use crate::unknown_name::UnknownName;

/// Why the text of `--sort-by` names no column of the view.
#[derive(Debug, thiserror::Error, PartialEq, Eq)]
pub enum SortError {
    /// No view has such a column.
    #[error(transparent)]
    Unknown(#[from] UnknownName),
    /// The view by this key has it.
    #[error("this view cannot be sorted by '{}'; use --by {}", .0, .1.name())]
    InOtherView(String, Key),
}

/// `DISK W`, `disk-w` and `disk_w` are the same name.
fn simplified(name: &str) -> String {
    let kept = name.chars().filter(char::is_ascii_alphanumeric);
    kept.map(|it| it.to_ascii_lowercase()).collect()
}

impl Sort {
    /// The order that `name` means in a view by these keys. A column is named by its heading, in a
    /// table or in CSV.
    pub fn parse(name: &str, by: &[Key]) -> Result<Self, SortError> {
        if let Some(sort) = Self::find(name, by) {
            return Ok(sort);
        }
        let preferred = [Key::Target, Key::Job].into_iter();
        let mut keys = (name.parse().into_iter()).chain(preferred).chain(Key::ALL);
        if let Some(key) = keys.find(|&key| Self::find(name, &[key]).is_some()) {
            return Err(SortError::InOtherView(name.to_owned(), key));
        }
        let columns = Field::all(by).into_iter().filter_map(Field::sort);
        let columns = columns.filter(|sort| !Self::ALL.contains(sort));
        let known = Self::ALL.into_iter().chain(columns);
        let known = Vec::from_iter(known.map(|sort| sort.name_in(by)));
        Err(UnknownName::new("column", name, &known).into())
    }

    fn find(name: &str, by: &[Key]) -> Option<Self> {
        let wanted = simplified(name);
        let is_named = |field: &Field| {
            let (csv_name, title, _) = field.heading(by);
            let is_key = matches!(field, Field::Key(_));
            // A row by job and user has two columns USER, of which the key is meant.
            let title = (is_key || !by.iter().any(|key| key.name() == wanted)).then_some(title);
            let mut names = [csv_name].into_iter().chain(title);
            names.any(|it| simplified(it) == wanted)
                || (*field == Field::Latency && wanted == "handler")
        };
        if wanted == "share" {
            return Some(Self::default());
        }
        let measure = Self::ALL.into_iter().find(|sort| sort.name() == wanted);
        measure.or_else(|| Field::all(by).into_iter().find(is_named)?.sort())
    }

    /// Its name in `--sort-by`, for a view by these keys.
    pub fn name_in(self, by: &[Key]) -> String {
        match self {
            Self::Column(field @ (Field::Series(_) | Field::Inodes)) => {
                field.heading(by).1.to_lowercase().replace(' ', "-")
            }
            Self::Column(field) => field.heading(by).0.to_owned(),
            measure => measure.name().to_owned(),
        }
    }

    /// This order, or the default one where the view lacks its column.
    pub(super) fn within(self, by: &[Key], role: HostRole) -> Self {
        match self {
            Self::Column(field) if !field.is_known_on(role) || !Field::all(by).contains(&field) => {
                Self::default()
            }
            sort => sort,
        }
    }

    /// Whether it ranks a state of targets, which an idle target has too.
    pub fn ranks_idle_rows(self) -> bool {
        use Field::{Fill, Inodes, Series, State};
        matches!(self, Self::Column(Fill | Inodes | Series(_) | State))
    }
}

impl View {
    /// The name of the order of its rows.
    pub fn sort_name(&self) -> String {
        self.sort.name_in(&self.by)
    }

    /// Takes the order of `query`, and returns the positions of all rows in it. Unless `limit` is
    /// 0, only so many are sorted. Quiet rows stay as they are; see [`Sort::ranks_idle_rows`].
    pub fn order(&mut self, frame: &Frame, query: &Query, limit: usize) -> Vec<usize> {
        self.sort = query.sort.within(&self.by, self.measured_on);
        match self.sort {
            Sort::Column(field) => self.order_by_column(frame, field, query.reverse),
            measure => row::order(&self.rows, measure, query.reverse, limit),
        }
    }

    /// Puts large numbers first, text in natural order, and targets that are not ok before the
    /// others. Rows without a value stay last, and equal rows have the default order.
    fn order_by_column(&self, frame: &Frame, field: Field, reverse: bool) -> Vec<usize> {
        let values = Vec::from_iter(self.rows.iter().map(|row| self.rank(frame, field, row)));
        // Most comparisons of text end at its prefix.
        let key = |at: usize| match &values[at] {
            Some(Value::Text(text)) => (natural_prefix(text), at),
            _ => (0, at),
        };
        let default = row::order(&self.rows, Sort::default(), false, 0);
        let mut keys = Vec::from_iter(default.into_iter().map(key));
        keys.sort_by(|a, b| match (&values[a.1], &values[b.1]) {
            (Some(a_value), Some(b_value)) => {
                let order = a.0.cmp(&b.0).then_with(|| compare(a_value, b_value));
                if reverse { order.reverse() } else { order }
            }
            (a, b) => b.is_some().cmp(&a.is_some()),
        });
        keys.into_iter().map(|key| key.1).collect()
    }

    fn rank(&self, frame: &Frame, field: Field, row: &Row) -> Option<Value> {
        let value = match field {
            Field::Key(at) => row.key.get(at)?.as_deref().into(),
            // The displayed value may be text, such as an estimate.
            Field::Series(series) => self.series_owners(frame, row).value(series),
            Field::InFlight => {
                let [now, limit] = row.client_load.as_ref()?.in_flight?;
                return Some((now as f64 / limit.max(1) as f64).into());
            }
            Field::State => return Some(u64::from(self.state(frame, row)? != "ok").into()),
            _ => field.value(frame, self, row),
        };
        let is_text = field.heading(&self.by).2 == Unit::Text;
        let has_text = matches!(&value, Value::Text(text) if is_text && !text.is_empty());
        (has_text || value.number().is_some()).then_some(value)
    }
}

fn compare(a: &Value, b: &Value) -> Ordering {
    match (a, b) {
        (Value::Text(a), Value::Text(b)) if a == b => Ordering::Equal,
        (Value::Text(a), Value::Text(b)) => natural_order(a, b),
        _ => (b.number().partial_cmp(&a.number())).unwrap_or(Ordering::Equal),
    }
}
