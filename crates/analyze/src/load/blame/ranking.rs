//! Decides how many of the largest senders are responsible for a load.

/// The smallest culprit has this many times the load of the largest other sender.
const MIN_GAP: f64 = 2.0;

/// More culprits than this must be alike, as the nodes or tasks of one job are.
pub(super) const FEW: usize = 8;

/// A sender with this share is named beside a much larger one.
const LARGE_SHARE: f64 = 0.25;

/// A sender with this share of a culprit's load is as responsible as that one.
const COMPARABLE: f64 = 0.6;

/// Nobody else is named once the rest of the load is within this factor of the usual load.
const NORMAL_LOAD: f64 = 1.3;

/// What is known of the load before it rose.
#[derive(Clone, Copy)]
pub(super) enum Past {
    Unknown,
    /// Its usual total.
    Usual(f64),
    /// This much of the present load was there before, and its senders are left out of the amounts.
    Unchanged(f64),
}

/// `amounts` is sorted, largest first. `total` may also include load that has no sender.
pub(super) fn count_culprits(amounts: &[f64], total: f64, past: Past) -> usize {
    // Together they must explain most of the rise, or else half of the load.
    let (least, large) = match past {
        Past::Unknown => (total / 2.0, LARGE_SHARE * total),
        Past::Usual(usual) => (
            (0.6 * (total - usual)).clamp(total / 4.0, total / 2.0),
            LARGE_SHARE * total,
        ),
        Past::Unchanged(old) => (0.6 * (total - old), 0.6 * LARGE_SHARE * (total - old)),
    };
    let mut sum = 0.0;
    let stands_out = |&count: &usize| {
        let (last, next) = (amounts[count - 1], amounts.get(count));
        sum += last;
        let has_gap = match next {
            Some(next) if count <= FEW => last >= MIN_GAP * next,
            Some(next) => last >= 1.5 * MIN_GAP * next && amounts[0] <= 3.0 * last,
            None => count <= FEW / 2 || matches!(past, Past::Unchanged(old) if old > 0.0),
        };
        has_gap && sum >= least
    };
    let Some(mut count) = (1..=amounts.len()).find(stands_out) else {
        return 0;
    };
    if count <= FEW {
        count = count.min(amounts.partition_point(|&amount| amount >= amounts[0] / 2.0));
    } else {
        count = count.min(amounts.partition_point(|&amount| amount >= amounts[count / 2] / 2.0));
    }
    count += amounts[count..].partition_point(|&amount| amount >= large);
    match past {
        Past::Usual(usual) if count <= FEW => count.min(count_needed(amounts, total, usual)),
        _ => count,
    }
}

/// How many senders would have to stop for the load to be normal, and those who are like them.
fn count_needed(amounts: &[f64], total: f64, usual: f64) -> usize {
    let mut rest = total;
    let last_needed = amounts.iter().find(|&&amount| {
        rest -= amount;
        rest <= NORMAL_LOAD * usual
    });
    last_needed.map_or(amounts.len(), |last| {
        amounts.partition_point(|&amount| amount >= COMPARABLE * last)
    })
}

#[cfg(test)]
mod tests {
    use super::{Past, count_culprits};

    fn count(large: &[f64], small: usize, usual: Option<f64>) -> usize {
        let rest = 100.0 - large.iter().sum::<f64>();
        let amounts = [large, &vec![rest / small as f64; small]].concat();
        count_culprits(&amounts, 100.0, usual.map_or(Past::Unknown, Past::Usual))
    }

    #[test]
    fn every_large_contributor_is_named() {
        assert_eq!(count(&[49.0, 49.0], 4, None), 2);
        assert_eq!(count(&[70.0, 29.0], 3, None), 2);
        assert_eq!(count(&[70.0, 29.0], 3, Some(1.0)), 2);
        assert_eq!(count(&[21.0, 20.0, 20.0, 19.0], 196, Some(20.0)), 4);
        assert_eq!(count(&[1.4; 64], 100, None), 64);
    }

    #[test]
    fn a_large_job_that_is_part_of_the_usual_load_is_not_named() {
        assert_eq!(count(&[70.0, 29.0], 3, Some(30.0)), 1);
        assert_eq!(count(&[50.0, 28.0], 4, Some(50.0)), 1);
    }

    #[test]
    fn an_even_load_has_no_culprit() {
        assert_eq!(count(&[], 20, None), 0);
        assert_eq!(count(&[22.0, 18.0, 15.0, 12.0], 4, Some(10.0)), 0);
        assert_eq!(count_culprits(&[], 0.0, Past::Unknown), 0);
    }
}
