//! Shows a number as its cell's format says.

use std::collections::HashMap;
use std::rc::Rc;

use ssfmt::{DateSystem, FormatOptions, NumberFormat};

/// Excel allows no longer format code.
const MAX_CODE_CHARACTERS: usize = 255;

/// Stands for the word `General` inside a longer format.
const GENERAL: &str = "\u{E000}";

/// The number formats of a workbook's cell styles.
#[derive(Default)]
pub(crate) struct Numbers {
    /// By the style's index. `None` is the format "General".
    styles: Vec<Option<Rc<NumberFormat>>>,
    /// By the format's id.
    formats: HashMap<u32, Option<Rc<NumberFormat>>>,
    options: FormatOptions,
}

impl Numbers {
    /// Days are counted from 1904 instead of 1900, as in old files from a Mac.
    pub(crate) fn count_from_1904(&mut self) {
        self.options.date_system = DateSystem::Date1904;
    }

    /// Defines a format of the workbook's own. Files list these before their styles.
    pub(crate) fn add_format(&mut self, id: u32, code: &str) {
        self.formats.insert(id, compile(code));
    }

    pub(crate) fn add_style(&mut self, format_id: u32) {
        let format = self.formats.entry(format_id).or_insert_with(|| compile(built_in(format_id)?));
        self.styles.push(format.clone());
    }

    pub(crate) fn is_date(&self, style: usize) -> bool {
        self.format(style).is_some_and(NumberFormat::is_date_format)
    }

    pub(crate) fn show(&self, value: f64, style: usize) -> String {
        let Some(format) = self.format(style) else { return general(value) };
        if value < 0.0 && format.sections().iter().any(|section| section.metadata.has_elapsed_time) {
            return format!("-{}", self.show(-value, style).trim_start_matches('-'));
        }
        let formatted = if fits(format, value) { format.try_format(value, &self.options).ok() } else { None };
        // A format such as `;;;` hides the value, but the cell must not look empty.
        let Some(mut text) = formatted.filter(|text| !text.trim().is_empty()) else { return general(value) };
        if text.contains(GENERAL) {
            // A section for negative numbers has a sign of its own.
            let number = if format.sections().len() > 1 { value.abs() } else { value };
            text = text.replace(GENERAL, &general(number));
        }
        // Formats pad with spaces to line up a column.
        if text.contains(' ') { text.split_whitespace().collect::<Vec<_>>().join(" ") } else { text }
    }

    /// The number that stands for a date such as `2026-03-01`, with or without a time.
    pub(crate) fn serial(&self, date: &str) -> Option<f64> {
        let (day, time) = date.split_once(['T', ' ']).unwrap_or((date, "0"));
        let mut parts = day.split('-').map(|part| part.parse::<u16>().ok());
        let (year, month, day) = (parts.next()??, parts.next()??, parts.next()??);
        if !(1900..=9999).contains(&year) || !(1..=12).contains(&month) || !(1..=31).contains(&day) {
            return None;
        }
        let system = self.options.date_system;
        let mut serial = ssfmt::date_serial::date_to_serial(year.into(), month.into(), day.into(), system);
        for (part, per_day) in time.trim_end_matches('Z').split(':').zip([24.0, 1440.0, 86400.0]) {
            serial += part.parse::<f64>().ok()? / per_day;
        }
        Some(serial)
    }

    fn format(&self, style: usize) -> Option<&NumberFormat> {
        self.styles.get(style)?.as_deref()
    }
}

/// Whether the format can show the value. Dates end with the year 9999, and ssfmt counts in 64 bits.
fn fits(format: &NumberFormat, value: f64) -> bool {
    if format.is_date_format() { (0.0..2_958_466.0).contains(&value) } else { value.abs() < 1e15 }
}

fn compile(code: &str) -> Option<Rc<NumberFormat>> {
    if code.eq_ignore_ascii_case("general") || code == "@" || code.chars().count() > MAX_CODE_CHARACTERS {
        return None;
    }
    NumberFormat::parse(&with_known_codes(code)).ok().map(Into::into)
}

/// Replaces the codes that ssfmt gets wrong. It drops `General` after a text, and prints the East Asian codes for a
/// weekday and an era as they are.
fn with_known_codes(code: &str) -> String {
    let replacements = [
        ("general", "\"\u{E000}\""),
        ("aaaa", "dddd"),
        ("aaa", "ddd"),
        ("ggge", "yyyy"),
        ("gge", "yyyy"),
        ("ge", "yyyy"),
    ];
    let mut known = String::new();
    let mut rest = code;
    while let Some(first) = rest.chars().next() {
        let starts_with =
            |word: &str| rest.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word));
        if let Some((old, new)) = replacements.iter().find(|(old, _)| starts_with(old)) {
            known.push_str(new);
            rest = &rest[old.len()..];
            continue;
        }
        let length = match first {
            '"' => rest[1..].find('"').map_or(rest.len(), |end| end + 2),
            '[' => rest.find(']').map_or(rest.len(), |end| end + 1),
            '\\' | '_' | '*' => rest.ceil_char_boundary(2),
            _ => first.len_utf8(),
        };
        known.push_str(&rest[..length]);
        rest = &rest[length..];
    }
    known
}

/// The code of a format that files use without defining it.
///
/// Some of these follow the reader's country. Such dates are shown year first, which nobody misreads, and
/// such amounts without a currency sign.
fn built_in(id: u32) -> Option<&'static str> {
    match id {
        14 | 27..=31 | 34..=36 | 50..=58 => Some("yyyy-mm-dd"),
        22 => Some("yyyy-mm-dd hh:mm"),
        32 | 33 => Some("h:mm:ss"),
        47 => Some("mm:ss.0"),
        5 | 6 | 41 | 42 => Some("#,##0"),
        7 | 8 | 43 | 44 => Some("#,##0.00"),
        _ => ssfmt::format_code_from_id(id),
    }
}

/// A number without a format, with the 15 digits that Excel shows when the cell is selected.
///
/// The cell itself would show a long article number as `4.00638E+12`, which no search finds.
fn general(value: f64) -> String {
    if value.fract() == 0.0 && value.abs() < 1e15 {
        return (value as i64).to_string();
    }
    let in_range = (1e-9..1e21).contains(&value.abs());
    let shortest = value.to_string();
    if in_range && shortest.len() <= 16 {
        return shortest;
    }
    let rounded = format!("{value:.14e}").parse().unwrap_or(value);
    if in_range { rounded.to_string() } else { format!("{rounded:E}") }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(code: &str, value: f64) -> String {
        let mut numbers = Numbers::default();
        numbers.add_format(164, code);
        numbers.add_style(164);
        numbers.show(value, 0)
    }

    #[test]
    fn numbers_are_shown_as_a_person_sees_them() {
        for (code, value, expected) in [
            ("General", 0.1 + 0.2, "0.3"),
            ("General", 4_006_381_333_931.0, "4006381333931"),
            ("General", -1.5e-12, "-1.5E-12"),
            ("0.0%", 0.155, "15.5%"),
            ("#,##0.00 [$€-407]", -1234.5, "-1,234.50 €"),
            (r#"_("$"* #,##0.00_);_("$"* \(#,##0.00\);_("$"* "-"??_);_(@_)"#, -5.0, "$(5.00)"),
            ("dd.mm.yyyy", 46082.0, "01.03.2026"),
            ("yyyy-mm-dd", -3.0, "-3"),
            ("[h]:mm", 1.5, "36:00"),
            ("[h]:mm", -0.5, "-12:00"),
            (r#""General no. "General" kg""#, -2.5, "General no. -2.5 kg"),
            ("General;(General)", -2.5, "(2.5)"),
            (r#"[$-411]ggge"年"m"月" aaa"#, 46082.0, "2026年3月 Sun"),
            (";;;", 7.0, "7"),
        ] {
            assert_eq!(shown(code, value), expected, "{code}");
        }
    }

    #[test]
    fn a_date_has_a_number_in_either_system() {
        let mut numbers = Numbers::default();
        assert_eq!(numbers.serial("2026-03-01T12:00:00"), Some(46082.5));
        numbers.count_from_1904();
        assert_eq!(numbers.serial("2026-03-01"), Some(44620.0));
        assert_eq!(numbers.serial("1-2-3"), None);
    }
}
