//! Telling images and PDF from everything else, by their first bytes.

/// What a file is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Media {
    /// One of the image formats that can be decoded.
    Image,
    /// An image in a format that cannot be decoded. The field is the format's name.
    UnsupportedImage(&'static str),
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
    unsupported_format(head, extension)
        .map(Media::UnsupportedImage)
        .or_else(|| image_format(head).map(|_| Media::Image))
}

fn unsupported_format(head: &[u8], extension: &str) -> Option<&'static str> {
    let has_extension = |names: &[&str]| names.iter().any(|name| name.eq_ignore_ascii_case(extension));
    // Some of these signatures are words that text could start with.
    let is_binary = || head.iter().take(64).any(|&byte| byte < 9);
    Some(match head {
        [0, 0, _, _, b'f', b't', b'y', b'p', ..] => return format_by_brand(head),
        [0, 0, 0, 12, b'J', b'X', b'L', b' ', ..] => "JPEG XL",
        [0xFF, 0x0A, ..] if has_extension(&["jxl", "jpg", "jpeg", "png"]) => "JPEG XL",
        [0, 0, 0, 12, b'j', b'P', b' ', b' ', ..] | [0xFF, 0x4F, 0xFF, 0x51, ..] => "JPEG 2000",
        [b'I', b'I', 0xBC, 0 | 1, ..] => "JPEG XR",
        [b'8', b'B', b'P', b'S', 0, 1 | 2, ..] => "Photoshop",
        [0x76, 0x2F, 0x31, 0x01, ..] => "OpenEXR",
        [b'q', b'o', b'i', b'f', 0, ..] => "QOI",
        [b'D', b'D', b'S', b' ', 124, 0, ..] => "DDS",
        [b'i', b'c', b'n', b's', 0, ..] => "ICNS",
        [0xD7, 0xCD, 0xC6, 0x9A, ..] => "WMF",
        [1, 0, 0, 0, ..] if head.get(40..44) == Some(b" EMF") => "EMF",
        [b'I', b'I', b'R', b'O' | b'S', 8, 0, ..] | [b'I', b'I', b'U', 0, ..] => "camera raw",
        [b'F', b'U', ..] if head.starts_with(b"FUJIFILMCCD-RAW") && is_binary() => "camera raw",
        [b'g', b'i', ..] if head.starts_with(b"gimp xcf ") && is_binary() => "GIMP XCF",
        [b'#', b'?', ..] if head.starts_with(b"#?RADIANCE") || head.starts_with(b"#?RGBE") => "Radiance HDR",
        [b'P', b'4'..=b'7', b' ' | b'\n' | b'\r', ..]
            if has_extension(&["pam", "pbm", "pgm", "pnm", "ppm"]) =>
        {
            "Netpbm"
        }
        [_, 0 | 1, 1..=3 | 9..=11, ..] if has_extension(&["tga"]) => "TGA",
        _ if head.get(128..134) == Some(b"DICM\x02\0") => "DICOM",
        _ => return None,
    })
}

/// HEIC and AVIF share their container with MP4 video. Its first box lists brands, which tell them apart.
fn format_by_brand(head: &[u8]) -> Option<&'static str> {
    let box_len = usize::from(u16::from_be_bytes([head[2], head[3]]));
    let brands = head.get(8..box_len.min(head.len()))?.as_chunks::<4>().0;
    let has_brand = |wanted: &[&[u8; 4]]| brands.iter().any(|brand| wanted.contains(&brand));
    if has_brand(&[b"avif", b"avis"]) {
        Some("AVIF")
    } else if has_brand(&[b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx"]) {
        Some("HEIC")
    } else if has_brand(&[b"mif1", b"mif2", b"msf1"]) {
        Some("HEIF")
    } else {
        has_brand(&[b"crx "]).then_some("camera raw")
    }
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
