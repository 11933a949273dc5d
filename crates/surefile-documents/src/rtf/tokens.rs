//! Splits RTF into groups, control words and text.

#[derive(Debug, PartialEq)]
pub(super) enum Token<'a> {
    Open,
    Close,
    /// `\name` or `\name12`. A control symbol such as `\~` is a word of that one character.
    Word(&'a [u8], Option<i32>),
    /// `\'e9`.
    Byte(u8),
    /// Bytes in the current font's code page.
    Text(&'a [u8]),
}

pub(super) struct Tokens<'a>(pub(super) &'a [u8]);

impl<'a> Iterator for Tokens<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        // Line breaks in the source mean nothing.
        self.advance_while(|byte| matches!(byte, b'\r' | b'\n'));
        let text = self.advance_while(|byte| !matches!(byte, b'{' | b'}' | b'\\' | b'\r' | b'\n'));
        if !text.is_empty() {
            return Some(Token::Text(text));
        }
        match self.0.split_off_first()? {
            b'{' => Some(Token::Open),
            b'}' => Some(Token::Close),
            _ => self.control(),
        }
    }
}

impl<'a> Tokens<'a> {
    fn control(&mut self) -> Option<Token<'a>> {
        let name = self.advance_while(|byte| byte.is_ascii_alphabetic());
        if name.is_empty() {
            return Some(match self.0.split_off(..1)? {
                b"'" => {
                    let digits = std::str::from_utf8(self.0.get(..2)?).ok();
                    let byte = digits.and_then(|digits| u8::from_str_radix(digits, 16).ok());
                    self.0 = &self.0[if byte.is_some() { 2 } else { 0 }..];
                    Token::Byte(byte.unwrap_or(b'?'))
                }
                &[byte @ (b'\\' | b'{' | b'}')] => Token::Byte(byte),
                b"\r" | b"\n" => Token::Word(b"par", None),
                symbol => Token::Word(symbol, None),
            });
        }
        let sign = usize::from(matches!(self.0, [b'-', b'0'..=b'9', ..]));
        let digits = self.0[sign..].iter().take_while(|byte| byte.is_ascii_digit()).count();
        let number = std::str::from_utf8(self.0.split_off(..sign + digits)?).ok()?.parse::<i32>().ok();
        self.0 = self.0.strip_prefix(b" ").unwrap_or(self.0);
        if name == b"bin" {
            self.0 = self.0.get(number.unwrap_or(0).max(0) as usize..)?;
        }
        Some(Token::Word(name, number))
    }

    fn advance_while(&mut self, test: impl Fn(u8) -> bool) -> &'a [u8] {
        let taken;
        (taken, self.0) = self.0.split_at(self.0.iter().take_while(|byte| test(**byte)).count());
        taken
    }
}
