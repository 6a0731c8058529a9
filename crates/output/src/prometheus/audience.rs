//! Who scrapes, and which snapshots they have all seen.
//!
//! `rate()` misses a series' first value, so a new series stays at 0 until the slowest scraper has
//! seen it. Counting scrapes alone would let a fast scraper open it before a slow one came by.

use std::collections::{BTreeMap, VecDeque};

use super::LINGER_S;

/// Later ones are served, and not waited for.
const MAX_SCRAPERS: usize = 64;

/// How long to wait for a second scrape: a little over Prometheus's default interval.
const FIRST_PATIENCE_S: f64 = 65.0;

/// Two servers that look alike make short and long gaps in turn.
const SCRAPES_KEPT: usize = 5;

/// The numbers of the newest snapshots that nobody still has to see.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Seen {
    pub once: u64,
    pub twice: u64,
}

#[derive(Debug, Default)]
pub struct Audience {
    has_hidden_readers: bool,
    scrapers: BTreeMap<u64, Scraper>,
}

/// Its last scrapes, newest first: when, and of which snapshot.
#[derive(Debug, Default)]
struct Scraper(VecDeque<(f64, u64)>);

impl Scraper {
    fn silence_s(&self, now_s: f64) -> f64 {
        self.0.front().map_or(f64::INFINITY, |last| now_s - last.0)
    }

    /// It may miss one scrape.
    fn is_expected(&self, now_s: f64) -> bool {
        let pairs = self.0.iter().zip(self.0.iter().skip(1));
        let longest_gap_s = pairs
            .map(|(later, earlier)| later.0 - earlier.0)
            .reduce(f64::max);
        let patience_s = longest_gap_s.map_or(FIRST_PATIENCE_S, |gap_s| 2.0 * gap_s + 2.0);
        self.silence_s(now_s) <= patience_s.min(LINGER_S)
    }

    fn snapshot(&self, scrapes_ago: usize) -> u64 {
        self.0.get(scrapes_ago).map_or(0, |scrape| scrape.1)
    }
}

impl Audience {
    /// `has_hidden_readers`: snapshots also go to a file. Its readers are taken to come by at least
    /// once in two frames.
    pub fn new(has_hidden_readers: bool) -> Self {
        Self {
            has_hidden_readers,
            scrapers: BTreeMap::new(),
        }
    }

    /// `scraper` is any number that is the same for all of one scraper's requests.
    pub fn scraped(&mut self, scraper: u64, snapshot: u64, now_s: f64) {
        self.scrapers
            .retain(|_, known| known.silence_s(now_s) <= 2.0 * LINGER_S);
        if self.scrapers.len() >= MAX_SCRAPERS {
            self.scrapers.retain(|_, known| known.is_expected(now_s));
        }
        if self.scrapers.len() < MAX_SCRAPERS || self.scrapers.contains_key(&scraper) {
            let scrapes = &mut self.scrapers.entry(scraper).or_default().0;
            scrapes.push_front((now_s, snapshot));
            scrapes.truncate(SCRAPES_KEPT);
        }
    }

    /// `newest` is the number of the snapshot that is published now.
    pub fn seen(&self, newest: u64, now_s: f64) -> Seen {
        let previous = newest.saturating_sub(1);
        let unwatched = Seen {
            once: if self.has_hidden_readers {
                previous
            } else {
                newest
            },
            twice: previous,
        };
        self.scrapers
            .values()
            .filter(|scraper| scraper.is_expected(now_s))
            .fold(unwatched, |seen, scraper| Seen {
                once: seen.once.min(scraper.snapshot(0)),
                twice: seen.twice.min(scraper.snapshot(1)),
            })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn without_scrapers_frames_stand_in_for_scrapes() {
        assert_eq!(
            Audience::new(false).seen(7, 0.0),
            Seen { once: 7, twice: 6 }
        );
        assert_eq!(Audience::new(true).seen(7, 0.0), Seen { once: 6, twice: 6 });
    }

    #[test]
    fn the_slower_of_two_scrapers_sets_the_pace_until_it_leaves() {
        let mut audience = Audience::new(false);
        let mut seen = Vec::new();
        for second in 0..=200 {
            audience.scraped(1, second, second as f64);
            if [0, 30, 60].contains(&second) {
                audience.scraped(2, second, second as f64);
            }
            let Seen { once, twice } = audience.seen(second, second as f64);
            seen.push((once, twice));
        }
        assert_eq!([seen[29], seen[59], seen[89]], [(0, 0), (30, 0), (60, 30)]);
        assert_eq!(seen[120], (60, 30), "it may miss one scrape");
        assert_eq!(seen[130], (130, 129));
    }

    #[test]
    fn one_look_by_hand_holds_nothing_up_for_long() {
        let mut audience = Audience::new(false);
        audience.scraped(1, 3, 30.0);
        assert_eq!(audience.seen(9, 90.0).once, 3);
        assert_eq!(audience.seen(10, 100.0).once, 10);
    }

    #[test]
    fn a_crowd_of_scrapers_takes_bounded_room() {
        let mut audience = Audience::new(false);
        (0..10_000).for_each(|scraper| audience.scraped(scraper, 1, 1.0));
        assert_eq!(audience.scrapers.len(), MAX_SCRAPERS);
    }
}
