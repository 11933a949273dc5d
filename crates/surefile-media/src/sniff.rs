//! Telling images and PDF from everything else, by their first bytes.

/// What a file is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Media {
    /// One of the image formats that can be decoded.
    Image,
    /// A PDF.
    Pdf,
}

/// `head` is the first kilobyte or more. The extension only helps to find a PDF that has something before it.
pub fn sniff(head: &[u8], extension: &str) -> Option<Media> {
    let head = &head[..head.len().min(1024)];
    let is_pdf = |start: &[u8]| matches!(start, [b'%', b'P', b'D', b'F', b'-', b'1' | b'2', b'.', ..]);
    if is_pdf(head) || extension.eq_ignore_ascii_case("pdf") && head.windows(7).any(is_pdf) {
        return Some(Media::Pdf);
    }
    image_format(head).map(|_| Media::Image)
}

pub(crate) fn image_format(bytes: &[u8]) -> Option<image::ImageFormat> {
    use image::ImageFormat::{Bmp, Gif, Ico, Jpeg, Png, Tiff, WebP};
    // Text can begin with "GIF89a" or "BM" too.
    let is_binary = || bytes.iter().take(32).any(|&byte| byte < 9);
    match bytes {
        [0x89, b'P', b'N', b'G', b'\r', b'\n', 0x1A, b'\n', ..] => Some(Png),
        [0xFF, 0xD8, 0xFF, ..] => Some(Jpeg),
        [b'G', b'I', b'F', b'8', b'7' | b'9', b'a', ..] if is_binary() => Some(Gif),
        [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => Some(WebP),
        [b'B', b'M', _, _, _, _, _, _, _, _, _, _, _, _, 12 | 40 | 52 | 56 | 64 | 108 | 124, 0, 0, 0, ..] => {
            Some(Bmp)
        }
        [b'I', b'I', b'*' | b'+', 0, ..] | [b'M', b'M', 0, b'*' | b'+', ..] => Some(Tiff),
        [0, 0, 1, 0, 1..=255, 0, _, _, _, _, 0 | 1, 0, 0 | 1 | 4 | 8 | 16 | 24 | 32, 0, ..] => Some(Ico),
        _ => None,
    }
}
