//! Remembers overloads for as long as their requests can be in the window.
//!
//! Where an overload ends within a frame, its slow requests still decide the mean time, while the
//! mean load has already fallen. That looks just like slow hardware.

use std::collections::BTreeMap;

use lltop_model::target::Target;

use super::sample::Meter;
use super::window::Window;

/// Below this share of its level during the overload, the load has fallen.
const FALLEN: f64 = 0.9;

#[derive(Default)]
pub(super) struct RecentOverloads(BTreeMap<Target, Overload>);

struct Overload {
    highest_work: f64,
    frames_ago: usize,
}

fn newest_work(target: &Target, window: &Window) -> f64 {
    let times = window.sum(&Meter::Handler(target.clone()), 1);
    times.work_per_s().unwrap_or(0.0)
}

impl RecentOverloads {
    /// Call it when the window has got a new frame.
    pub fn advance(&mut self, window: &Window) {
        self.0.retain(|_, it| {
            it.frames_ago += 1;
            it.frames_ago <= window.samples().len()
        });
    }

    /// Notes that a target is overloaded in the newest frame.
    pub fn add(&mut self, target: &Target, window: &Window) {
        let before = self.0.get(target).map_or(0.0, |it| it.highest_work);
        let overload = Overload {
            highest_work: newest_work(target, window).max(before),
            frames_ago: 0,
        };
        self.0.insert(target.clone(), overload);
    }

    /// Whether one of these targets was overloaded a moment ago, and now has less load.
    pub fn may_have_just_ended(&self, targets: &[Target], window: &Window) -> bool {
        targets.iter().any(|target| {
            (self.0.get(target))
                .is_some_and(|it| newest_work(target, window) < FALLEN * it.highest_work)
        })
    }
}
