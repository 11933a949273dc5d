//! The numbers of list items.

/// `number` in one of Word's number formats. Formats that are not known here give Arabic digits.
pub(crate) fn format(number: u32, format: &str) -> String {
    let special = match format {
        "none" => Some(String::new()),
        "decimalZero" => Some(format!("{number:02}")),
        "upperRoman" => roman(number),
        "lowerRoman" => roman(number).map(|text| text.to_lowercase()),
        "upperLetter" => letters(number, 'A'),
        "lowerLetter" => letters(number, 'a'),
        "ordinal" => Some(ordinal(number)),
        "decimalEnclosedCircle" if (1..=20).contains(&number) => {
            char::from_u32('①' as u32 + number - 1).map(String::from)
        }
        "chineseCounting"
        | "chineseCountingThousand"
        | "japaneseCounting"
        | "taiwaneseCounting"
        | "taiwaneseCountingThousand" => han(number),
        _ => None,
    };
    special.unwrap_or_else(|| number.to_string())
}

fn roman(mut number: u32) -> Option<String> {
    const VALUES: [u32; 13] = [1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1];
    const SIGNS: [&str; 13] = ["M", "CM", "D", "CD", "C", "XC", "L", "XL", "X", "IX", "V", "IV", "I"];
    if !(1..4000).contains(&number) {
        return None;
    }
    let mut text = String::new();
    for (value, sign) in VALUES.into_iter().zip(SIGNS) {
        text.push_str(&sign.repeat((number / value) as usize));
        number %= value;
    }
    Some(text)
}

/// After `z` come `aa` and `bb`, up to 30 letters.
fn letters(number: u32, first: char) -> Option<String> {
    let index = number.checked_sub(1).filter(|&index| index < 26 * 30)?;
    let letter = char::from_u32(first as u32 + index % 26)?;
    Some(letter.to_string().repeat(index as usize / 26 + 1))
}

fn ordinal(number: u32) -> String {
    let suffix = match (number % 100, number % 10) {
        (11..=13, _) => "th",
        (_, 1) => "st",
        (_, 2) => "nd",
        (_, 3) => "rd",
        _ => "th",
    };
    format!("{number}{suffix}")
}

fn han(number: u32) -> Option<String> {
    const DIGITS: [&str; 10] = ["", "一", "二", "三", "四", "五", "六", "七", "八", "九"];
    let ones = DIGITS[number as usize % 10];
    match number {
        1..=9 => Some(ones.to_owned()),
        10..=19 => Some(format!("十{ones}")),
        20..=99 => Some(format!("{}十{ones}", DIGITS[number as usize / 10])),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn numbers_are_written_as_word_writes_them() {
        for (number, format, expected) in [
            (1994, "upperRoman", "MCMXCIV"),
            (28, "lowerLetter", "bb"),
            (0, "lowerLetter", "0"),
            (112, "ordinal", "112th"),
            (21, "chineseCounting", "二十一"),
            (u32::MAX, "lowerRoman", "4294967295"),
        ] {
            assert_eq!(super::format(number, format), expected);
        }
    }
}
