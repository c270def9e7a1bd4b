//! How sure a conversion rate is, and when one side of a test has won.

/// For 95% of a normal distribution.
const Z: f64 = 1.959_964;
/// With fewer, a handful of visitors could decide a test.
pub const LEAST_CLICKS: u64 = 100;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Rate {
    pub clicks: u64,
    pub rate: f64,
    /// Wilson's interval.
    pub low: f64,
    pub high: f64,
}

impl Rate {
    /// A click can convert before it is counted, or be taken for a bot's, so `converted` may be the greater.
    pub fn of(converted: u64, clicks: u64) -> Self {
        let trials = clicks.max(converted) as f64;
        if trials == 0.0 {
            return Self { clicks, rate: 0.0, low: 0.0, high: 1.0 };
        }
        let (rate, weight) = (converted as f64 / trials, Z * Z / trials);
        let middle = (rate + weight / 2.0) / (1.0 + weight);
        let spread = (weight * rate * (1.0 - rate) + weight * weight / 4.0).sqrt() / (1.0 + weight);
        Self {
            clicks,
            rate,
            low: (middle - spread).clamp(0.0, rate),
            high: (middle + spread).clamp(rate, 1.0),
        }
    }
}

/// The side whose interval lies wholly above every other's. That asks for more than one test at 95% would, because
/// people look at a live report again and again.
pub fn winner(sides: &[Rate]) -> Option<usize> {
    if sides.len() < 2 || sides.iter().any(|side| side.clicks < LEAST_CLICKS) {
        return None;
    }
    let beats_all =
        |&own: &usize| (0..sides.len()).all(|other| other == own || sides[own].low > sides[other].high);
    (0..sides.len()).find(beats_all)
}

/// Whether each side has about the part of the clicks that `shares` give it. If not, the range holds clicks from before
/// the test, and the rates cannot be compared.
pub fn is_split_as(sides: &[Rate], shares: &[f64]) -> bool {
    let clicks = sides.iter().map(|side| side.clicks).sum::<u64>() as f64;
    sides.iter().zip(shares).all(|(side, share)| {
        let expected = clicks * share / shares.iter().sum::<f64>();
        (side.clicks as f64 - expected).abs() <= (0.1 * expected).max(3.0 * expected.sqrt())
    })
}

#[cfg(test)]
mod tests {
    use rand::rngs::StdRng;
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn the_interval_is_wilsons() {
        let ends = |converted, clicks| {
            let Rate { low, high, .. } = Rate::of(converted, clicks);
            format!("{low:.4} {high:.4}")
        };
        assert_eq!(
            [ends(10, 100), ends(0, 20), ends(3, 2)],
            ["0.0552 0.1744", "0.0000 0.1611", "0.4385 1.0000"]
        );
    }

    #[test]
    fn equal_sides_seldom_have_a_winner_however_often_one_looks_and_a_real_gap_has_one() {
        let mut random = StdRng::seed_from_u64(1);
        let mut first_call = |rates: [f64; 2]| {
            let mut converted = [0; 2];
            (1..=5000).find_map(|clicks| {
                (0..2).for_each(|side| converted[side] += u64::from(random.random_bool(rates[side])));
                winner(&converted.map(|converted| Rate::of(converted, clicks))).filter(|_| clicks % 100 == 0)
            })
        };
        let false_calls = (0..200).filter_map(|_| first_call([0.05, 0.05])).count();
        assert!(false_calls <= 12, "{false_calls} of 200");
        assert!((0..20).all(|_| first_call([0.05, 0.1]) == Some(1)));
        assert_eq!(winner(&[Rate::of(0, 99), Rate::of(99, 99)]), None);
    }
}
