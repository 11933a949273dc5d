//! Cell addresses such as `B2`, and rectangles of cells such as `A1:C9`.

use std::fmt;

/// The number of rows that a sheet can have.
pub(crate) const ROWS: u32 = 1 << 20;
/// The number of columns that a sheet can have.
pub(crate) const COLUMNS: u32 = 1 << 14;

/// A cell's place. Both numbers count from zero, and addresses sort in reading order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Address {
    pub(crate) row: u32,
    pub(crate) column: u32,
}

impl Address {
    /// Reads `B2`, `b2` or `$B$2`.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let text = text.strip_prefix('$').unwrap_or(text);
        let (letters, digits) = text.split_at(text.bytes().position(|byte| !byte.is_ascii_alphabetic())?);
        let row = parse_row(digits.strip_prefix('$').unwrap_or(digits))?;
        Some(Self { row, column: parse_column(letters)? })
    }
}

impl fmt::Display for Address {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}{}", Letters(self.column), u64::from(self.row) + 1)
    }
}

/// A rectangle of cells, with both corners included.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Area {
    pub(crate) first: Address,
    pub(crate) last: Address,
}

impl Area {
    /// Reads `A1:C9`, or a single address.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let (first, last) = text.split_once(':').unwrap_or((text, text));
        Some(Self::from(Address::parse(first)?).including(Address::parse(last)?))
    }

    /// The smallest area that holds this one and `cell`.
    pub(crate) fn including(self, cell: Address) -> Self {
        Self {
            first: Address { row: self.first.row.min(cell.row), column: self.first.column.min(cell.column) },
            last: Address { row: self.last.row.max(cell.row), column: self.last.column.max(cell.column) },
        }
    }

    pub(crate) fn contains(self, cell: Address) -> bool {
        self.including(cell) == self
    }

    pub(crate) fn is_one_cell(self) -> bool {
        self.first == self.last
    }
}

impl From<Address> for Area {
    fn from(cell: Address) -> Self {
        Self { first: cell, last: cell }
    }
}

impl fmt::Display for Area {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_one_cell() { self.first.fmt(out) } else { write!(out, "{}:{}", self.first, self.last) }
    }
}

/// Shows a column's number as its letters.
pub(crate) struct Letters(pub(crate) u32);

impl fmt::Display for Letters {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0 >= 26 {
            Self(self.0 / 26 - 1).fmt(out)?;
        }
        char::from(b'A' + (self.0 % 26) as u8).fmt(out)
    }
}

/// The number, from zero, of the column with these letters.
pub(crate) fn parse_column(letters: &str) -> Option<u32> {
    if letters.len() > 3 || !letters.bytes().all(|byte| byte.is_ascii_alphabetic()) {
        return None;
    }
    let number = letters.bytes().fold(0, |sum, byte| sum * 26 + u32::from(byte.to_ascii_uppercase() - b'@'));
    number.checked_sub(1).filter(|column| *column < COLUMNS)
}

/// The number, from zero, of the row that people call `digits`.
pub(crate) fn parse_row(digits: &str) -> Option<u32> {
    digits.parse::<u32>().ok()?.checked_sub(1).filter(|row| *row < ROWS)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses_are_read_and_shown() {
        for name in ["A1", "Z9", "AA10", "AZ3", "BA3", "ZZ1", "AAA1", "XFD1048576"] {
            assert_eq!(Address::parse(name).unwrap().to_string(), name);
        }
        assert_eq!(Address::parse("$b$2"), Some(Address { row: 1, column: 1 }));
        for name in ["", "A", "1", "A0", "XFE1", "A1048577", "A1:B2", "É1"] {
            assert_eq!(Address::parse(name), None, "{name}");
        }
        assert_eq!(Area::parse("C9:A1").unwrap().to_string(), "A1:C9");
    }
}
