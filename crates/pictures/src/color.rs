use std::fmt;
use std::str::FromStr;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Color(pub(crate) [u8; 3]);

impl Color {
    pub const BLACK: Self = Self([0; 3]);
    pub const WHITE: Self = Self([255; 3]);

    /// As WCAG defines it, from 1 to 21. It is below 1 if `self` is the lighter one.
    pub(crate) fn contrast_on(self, background: Self) -> f64 {
        (background.luminance() + 0.05) / (self.luminance() + 0.05)
    }

    fn luminance(self) -> f64 {
        let linear =
            |part: f64| if part <= 0.04045 { part / 12.92 } else { ((part + 0.055) / 1.055).powf(2.4) };
        let [red, green, blue] = self.0.map(|part| linear(f64::from(part) / 255.0));
        0.2126 * red + 0.7152 * green + 0.0722 * blue
    }
}

impl FromStr for Color {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let digits = text
            .trim()
            .trim_start_matches('#')
            .chars()
            .map(|digit| digit.to_digit(16).map(|value| value as u8));
        match digits.collect::<Option<Vec<_>>>().as_deref() {
            Some(&[red, green, blue]) => Ok(Self([red, green, blue].map(|digit| digit * 17))),
            Some(digits) if digits.len() == 6 => {
                Ok(Self([0, 2, 4].map(|at| digits[at] * 16 + digits[at + 1])))
            }
            _ => Err("expected 3 or 6 hex digits, such as 1463d8"),
        }
    }
}

impl fmt::Display for Color {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [red, green, blue] = self.0;
        write!(f, "#{red:02x}{green:02x}{blue:02x}")
    }
}
