//! Checks a value as Excel does when a person enters it, and gives it the form in which files store it.
//!
//! Excel calls a whole file damaged if one formula in it does not parse, so such a formula is never stored.

use super::tables::Tables;
use super::{CellValue, Place, Target};
use crate::sheet::address::Address;
use crate::sheet::formula::{Token, sheet_name, tokens};
use crate::sheet::xlsx::workbook::Workbook;
use crate::xml;

/// Excel's limits, in UTF-16 units.
const MAX_TEXT_LENGTH: usize = 32_767;
const MAX_FORMULA_LENGTH: usize = 8192;
const MAX_STRING_LENGTH: usize = 255;

/// Functions that came after Excel 2007. Files write `_xlfn.` before them, and without it they give `#NAME?`.
const NEWER_FUNCTIONS: &str = "ACOT ACOTH AGGREGATE ARABIC ARRAYTOTEXT BASE BETA.DIST BETA.INV BINOM.DIST \
    BINOM.DIST.RANGE BINOM.INV BITAND BITLSHIFT BITOR BITRSHIFT BITXOR BYCOL BYROW CEILING.MATH CEILING.PRECISE \
    CHISQ.DIST CHISQ.DIST.RT CHISQ.INV CHISQ.INV.RT CHISQ.TEST CHOOSECOLS CHOOSEROWS COMBINA CONCAT CONFIDENCE.NORM \
    CONFIDENCE.T COT COTH COVARIANCE.P COVARIANCE.S CSC CSCH DAYS DECIMAL DROP ENCODEURL ERF.PRECISE ERFC.PRECISE \
    EXPAND EXPON.DIST F.DIST F.DIST.RT F.INV F.INV.RT F.TEST FILTERXML FLOOR.MATH FLOOR.PRECISE FORECAST.ETS \
    FORECAST.ETS.CONFINT FORECAST.ETS.SEASONALITY FORECAST.ETS.STAT FORECAST.LINEAR FORMULATEXT GAMMA GAMMA.DIST \
    GAMMA.INV GAMMALN.PRECISE GAUSS GROUPBY HSTACK HYPGEOM.DIST IFNA IFS IMAGE IMCOSH IMCOT IMCSC IMCSCH IMSEC IMSECH \
    IMSINH IMTAN ISFORMULA ISOMITTED ISOWEEKNUM LAMBDA LET LOGNORM.DIST LOGNORM.INV MAKEARRAY MAP MAXIFS MINIFS \
    MODE.MULT MODE.SNGL MUNIT NEGBINOM.DIST NORM.DIST NORM.INV NORM.S.DIST NORM.S.INV NUMBERVALUE PDURATION \
    PERCENTILE.EXC PERCENTILE.INC PERCENTOF PERCENTRANK.EXC PERCENTRANK.INC PERMUTATIONA PHI PIVOTBY POISSON.DIST \
    QUARTILE.EXC QUARTILE.INC RANDARRAY RANK.AVG RANK.EQ REDUCE REGEXEXTRACT REGEXREPLACE REGEXTEST RRI SCAN SEC SECH \
    SEQUENCE SHEET SHEETS SKEW.P SORTBY STDEV.P STDEV.S SWITCH T.DIST T.DIST.2T T.DIST.RT T.INV T.INV.2T T.TEST TAKE \
    TEXTAFTER TEXTBEFORE TEXTJOIN TEXTSPLIT TOCOL TOROW TRIMRANGE UNICHAR UNICODE UNIQUE VALUETOTEXT VAR.P VAR.S \
    VSTACK WEBSERVICE WEIBULL.DIST WRAPCOLS WRAPROWS XLOOKUP XMATCH XOR Z.TEST";

/// Functions that usually give many values. In Excel they spill into other cells, which a stored formula does not.
const SPILLING: [&str; 8] =
    ["FILTER", "SORT", "SORTBY", "UNIQUE", "SEQUENCE", "TEXTSPLIT", "TRANSPOSE", "VSTACK"];

/// The value as it will be stored. The error is the rest of a sentence that begins with the cell's name.
pub(super) fn stored_value(
    value: &CellValue,
    place: Place,
    workbook: &Workbook,
    tables: &Tables,
) -> Result<CellValue, String> {
    match value {
        CellValue::Text(text) if text.is_empty() => Ok(CellValue::Empty),
        CellValue::Text(text) if text.encode_utf16().count() > MAX_TEXT_LENGTH => Err(format!(
            "cannot hold more than {MAX_TEXT_LENGTH} characters. Spread the text over several cells."
        )),
        CellValue::Text(text) => Ok(CellValue::Text(text.replace("\r\n", "\n"))),
        CellValue::Number(number) if !number.is_finite() => Err("needs a finite number.".to_owned()),
        CellValue::Formula(typed) => {
            let typed = typed.trim();
            let typed = typed.strip_prefix('=').unwrap_or(typed).trim_start();
            let stored = check_syntax(typed).and_then(|()| stored_formula(typed, place, workbook, tables));
            stored.map(CellValue::Formula).map_err(|fault| format!("cannot take this formula: {fault}."))
        }
        _ => Ok(value.clone()),
    }
}

/// A sentence about a value that is stored as it was sent, but may not do what was meant.
pub(super) fn warning(cell: Address, target: &Target, workbook: &Workbook) -> Option<String> {
    let Target { label, value, old } = target;
    match value {
        CellValue::Text(text) if workbook.numbers.is_date(old.style) => {
            let serial = workbook.numbers.serial(text)?;
            Some(format!(
                "{label} is formatted as a date, and now holds text. For that date, send number {serial}."
            ))
        }
        CellValue::Text(text)
            if matches!(old.value, Some(CellValue::Number(_))) && text.parse::<f64>().is_ok() =>
        {
            Some(format!(
                "{label} held a number, and now holds text, which sums skip. For a number, send `number`."
            ))
        }
        CellValue::Number(number) if (1e15..1e30).contains(&number.abs()) => {
            Some(format!("{label} keeps only 15 digits of a number. For an identifier, send `text`."))
        }
        CellValue::Formula(formula) => {
            let (token, first) = tokens(formula).next()?;
            if token == Token::Function && SPILLING.contains(&crate::sheet::formula::without_prefix(first)) {
                return Some(format!(
                    "{label} will show only the first result, until its formula is entered again in Excel."
                ));
            }
            let mut previous = Token::Space;
            let is_circular = tokens(formula).any(|(token, _)| {
                let is_elsewhere = std::mem::replace(&mut previous, token) == Token::Sheet;
                matches!(token, Token::Cells(reference) if !is_elsewhere && reference.area().contains(cell))
            });
            is_circular.then(|| format!("The formula in {label} refers to its own cell."))
        }
        _ => None,
    }
}

/// Checks that operands and operators take turns, and that all brackets are closed.
fn check_syntax(formula: &str) -> Result<(), String> {
    if formula.encode_utf16().count() > MAX_FORMULA_LENGTH {
        return Err(format!("it is longer than {MAX_FORMULA_LENGTH} characters"));
    }
    if !formula.chars().all(xml::is_allowed) {
        return Err("it has a control character. Use CHAR() for that".to_owned());
    }
    // The brackets that are open. `f` stands for the parenthesis of a function.
    let mut open = Vec::new();
    let has_lambda = formula.to_ascii_uppercase().contains("LAMBDA(");
    let mut has_operand = false;
    let mut has_space = false;
    let mut previous = (Token::Space, "");
    for (token, text) in tokens(formula) {
        let may_omit_argument = open.last() == Some(&'f') && matches!(previous.1, "(" | ",");
        let is_valid = match token {
            Token::Space => {
                has_space = true;
                continue;
            }
            Token::Unclosed => {
                return Err(format!("{} is not closed. Text goes in double quotes", &text[..1]));
            }
            Token::Symbol(';') if open.last() != Some(&'{') => {
                return Err("separate arguments with commas, and use English function names".to_owned());
            }
            Token::Sheet if previous.0 == Token::Brackets || text.contains('[') => {
                return Err("a link to another workbook cannot be made here".to_owned());
            }
            Token::Literal if text.encode_utf16().count() > MAX_STRING_LENGTH + 2 => {
                return Err(format!(
                    "a string is longer than {MAX_STRING_LENGTH} characters. Join shorter ones with &"
                ));
            }
            Token::Symbol('(') => {
                // A LAMBDA can be called where it stands.
                let is_call = previous.0 == Token::Function || (previous.1 == ")" && has_lambda);
                open.push(if is_call { 'f' } else { '(' });
                !has_operand || is_call
            }
            Token::Symbol('{') => {
                open.push('{');
                !has_operand
            }
            Token::Symbol(')') => matches!(open.pop(), Some('(' | 'f')) && (has_operand || may_omit_argument),
            Token::Symbol('}') => open.pop() == Some('{') && has_operand,
            Token::Symbol(',' | ';') => !open.is_empty() && (has_operand || may_omit_argument),
            Token::Symbol('+' | '-') => previous.0 != Token::Sheet,
            Token::Symbol('=') if matches!(previous.1, "<" | ">") => !has_space,
            Token::Symbol('>') if previous.1 == "<" => !has_space,
            Token::Symbol('*' | '/' | '^' | '&' | '=' | '<' | '>' | ':' | '%') => has_operand,
            Token::Symbol(_) => false,
            Token::Literal if text.starts_with(['"', '#']) => !has_operand,
            // An exponent's sign splits a number into three tokens.
            Token::Literal => !has_operand && text.trim_end_matches(['e', 'E']).parse::<f64>().is_ok(),
            Token::Name | Token::Function if !is_name(text) => false,
            Token::Brackets if previous.0 == Token::Name => !has_space,
            // A space between two ranges means their intersection.
            Token::Cells(_) | Token::Sheet if matches!(previous.0, Token::Cells(_)) => has_space,
            Token::Cells(_) | Token::Sheet | Token::Name | Token::Function | Token::Brackets => !has_operand,
        };
        let is_constant =
            matches!(token, Token::Literal | Token::Name | Token::Symbol('{' | ',' | ';' | '-' | '+'));
        if !is_valid || (open.last() == Some(&'{') && !is_constant) {
            return Err(match previous.1 {
                "" => format!("it cannot begin with {text}"),
                before => format!("{text} cannot follow {before}"),
            });
        }
        has_operand = match token {
            Token::Symbol(symbol) => matches!(symbol, ')' | '}' | '%'),
            other => !matches!(other, Token::Sheet | Token::Function),
        };
        has_space = false;
        previous = (token, text);
    }
    match (open.last(), has_operand) {
        (Some(_), _) => Err("a bracket is not closed".to_owned()),
        (None, false) if formula.is_empty() => {
            Err("it is empty. To clear the cell, send no value".to_owned())
        }
        (None, false) => Err(format!("it cannot end with {}", previous.1)),
        (None, true) => Ok(()),
    }
}

/// Typographic quotes and signs such as `×` end up in a name, since the tokens take all of Unicode for letters.
fn is_name(text: &str) -> bool {
    !text.starts_with(|first: char| first.is_ascii_digit() || first == '.')
        && !text.contains(['$', '“', '”', '‘', '’', '„', '×', '÷', '−', '–', '≤', '≥', '≠', '\u{A0}'])
}

fn stored_formula(typed: &str, place: Place, workbook: &Workbook, tables: &Tables) -> Result<String, String> {
    let is_defined =
        |name: &str| workbook.names.iter().any(|known| known.name.to_lowercase() == name.to_lowercase());
    let is_sheet =
        |name: &str| workbook.sheets.iter().any(|sheet| sheet.name.to_lowercase() == name.to_lowercase());
    let has_variables = tokens(typed).any(|(token, text)| {
        token == Token::Function && ["LET", "LAMBDA"].iter().any(|name| text.eq_ignore_ascii_case(name))
    });
    let mut stored = String::new();
    let mut previous = (Token::Space, "");
    for (token, text) in tokens(typed) {
        let upper = text.to_ascii_uppercase();
        match token {
            Token::Function | Token::Name if text.starts_with("_xl") || is_defined(text) => {
                stored.push_str(text)
            }
            Token::Function => {
                if matches!(&*upper, "FILTER" | "SORT") {
                    stored.push_str("_xlfn._xlws.");
                } else if NEWER_FUNCTIONS.split(' ').any(|name| name == upper) {
                    stored.push_str("_xlfn.");
                }
                stored.push_str(&upper);
            }
            Token::Name if tables.named(text).is_some() => stored.push_str(text),
            Token::Name if matches!(&*upper, "TRUE" | "FALSE") => stored.push_str(&upper),
            Token::Name if has_variables => stored.push_str(&format!("_xlpm.{text}")),
            Token::Name => {
                return Err(format!("the workbook has no name {text}. Text goes in double quotes"));
            }
            Token::Cells(_) => stored.push_str(&upper),
            Token::Brackets => {
                let table =
                    if previous.0 == Token::Name { tables.named(previous.1) } else { tables.around(place) };
                let table = table.ok_or_else(|| format!("{text} is not a column of a table"))?;
                let brackets = match text.strip_prefix("[@").and_then(|rest| rest.strip_suffix(']')) {
                    Some("") => "[#This Row]".to_owned(),
                    Some(columns) if columns.starts_with('[') => format!("[[#This Row],{columns}]"),
                    Some(column) => format!("[[#This Row],[{column}]]"),
                    None => text.to_owned(),
                };
                if let Some(name) = table.unknown_column(&brackets) {
                    return Err(format!("the table {:?} has no column {name:?}", table.name));
                }
                if previous.0 != Token::Name {
                    stored.push_str(&table.name);
                }
                stored.push_str(&brackets);
            }
            Token::Sheet => {
                let name = sheet_name(text);
                if !name.split(':').all(is_sheet) {
                    return Err(format!(
                        "there is no sheet {name:?}. A name with spaces goes in single quotes"
                    ));
                }
                stored.push_str(text);
            }
            _ => stored.push_str(text),
        }
        previous = (token, text);
    }
    Ok(stored)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_formula_that_parses_passes() {
        let good = [
            "-A1^2%+1.5E+3",
            r#"IF(A1<>"a;b",,NOW())"#,
            "SUM({1,2;3,-4}, 'a b'!A:A, A1:B2 B1:C2)",
            "T[@[a b]]>=A1:INDEX(A:A,2)",
            "LAMBDA(x,x+1)(2)",
        ];
        for formula in good {
            assert_eq!(check_syntax(formula), Ok(()), "{formula}");
        }
        let bad = [
            "",
            "=1",
            "SUM(A1",
            "A1)",
            "SUM(A1;A2)",
            "1,5",
            "A1+",
            "A1**2",
            "2A1",
            "2(3)",
            "(1)(2)",
            "\"a",
            "'a'",
            "A1#",
            "@A1",
            "{=A1}",
            "{A1}",
            "()",
            "A1=>2",
            "A1 2",
            "“a”",
            "A1×2",
            "S!",
            "A1!=2",
        ];
        for formula in bad {
            assert!(check_syntax(formula).is_err(), "{formula}");
        }
    }
}
