//! Money is a whole number of minor units, and is never converted to another currency.

use std::fmt;

use serde::{Deserialize, Serialize};

/// The most that one sale may hold. A sum of many is then still exact in JavaScript.
pub const MAX_AMOUNT: u64 = 1_000_000_000_000;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Money {
    /// An ISO 4217 code.
    #[schema(examples("EUR"))]
    pub currency: String,
    /// In minor units, such as cents.
    pub amount: u64,
}

/// The code in capitals, if it has the shape of one.
pub fn currency(text: &str) -> Option<String> {
    let is_code = text.len() == 3 && text.bytes().all(|letter| letter.is_ascii_alphabetic());
    is_code.then(|| text.to_ascii_uppercase())
}

/// The digits after the decimal point, by ISO 4217.
pub fn decimals(currency: &str) -> u32 {
    match currency {
        "BIF" | "CLP" | "DJF" | "GNF" | "ISK" | "JPY" | "KMF" | "KRW" | "PYG" | "RWF" | "UGX" | "UYI"
        | "VND" | "VUV" | "XAF" | "XOF" | "XPF" => 0,
        "BHD" | "IQD" | "JOD" | "KWD" | "LYD" | "OMR" | "TND" => 3,
        "CLF" | "UYW" => 4,
        _ => 2,
    }
}

impl fmt::Display for Money {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self { currency, amount }, digits) = (self, decimals(&self.currency));
        let (unit, width) = (10u64.pow(digits), digits as usize);
        match digits {
            0 => write!(f, "{amount} {currency}"),
            _ => write!(f, "{}.{:0width$} {currency}", amount / unit, amount % unit),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_currency_has_its_own_decimals() {
        let shown =
            ["EUR", "JPY", "KWD"].map(|code| Money { currency: code.into(), amount: 4905 }.to_string());
        assert_eq!(shown, ["49.05 EUR", "4905 JPY", "4.905 KWD"]);
    }
}
