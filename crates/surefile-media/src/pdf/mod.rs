//! PDF, on `hayro`. It draws the pages and places the glyphs; making lines and columns of those is done here.

mod annotations;
mod cells;
mod columns;
mod font_facts;
mod fonts;
mod glyphs;
mod numbered_glyphs;
mod rows;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, Sender};

use hayro::hayro_interpret::{InterpreterCache, InterpreterSettings, InterpreterWarning};
use hayro::hayro_syntax::object::Stream;
use hayro::hayro_syntax::{DecryptionError, LoadPdfError, Pdf, page};
use hayro::vello_cpu::color::palette::css::WHITE;
use hayro::{PixmapSettings, RenderCache, RenderSettings};
use image::metadata::Orientation;
use image::{DynamicImage, GrayImage, RgbImage};

use self::font_facts::FontCache;
use crate::worker::{Request, Response};
use crate::{Fault, Limits, Page, PageDefect, Picture};

/// The most pixels per point. A small page shows no more detail at a higher scale.
const MAX_SCALE: f64 = 3.0;

/// Opens the document, and answers requests for its pages until they end.
pub(crate) fn serve(bytes: Vec<u8>, requests: &Receiver<Request>, responses: &Sender<Response>) {
    let send = |response| {
        if responses.send(response).is_err() {
            tracing::debug!("a PDF's response was dropped: its call has ended");
        }
    };
    let document = match open(bytes) {
        Ok(document) => document,
        Err(fault) => return send(Response::Failed(fault)),
    };
    let mut reader = Reader::new();
    send(Response::Opened(document.pages().len()));
    while let Ok(Request::Page(index, limits)) = requests.recv()
        && let Some(page) = document.pages().get(index)
    {
        send(Response::Page(reader.read(page, limits)));
    }
}

fn open(bytes: Vec<u8>) -> Result<Pdf, Fault> {
    // The parser would silently rebuild what it can of a truncated file, so truncation is checked first.
    let has_end = |tail: &[u8]| {
        tail.windows(5).any(|window| window == b"%%EOF")
            || tail.windows(9).any(|window| window == b"startxref")
    };
    let padding = bytes.iter().rev().take_while(|&&byte| byte == 0 || byte.is_ascii_whitespace()).count();
    let len = bytes.len() - padding;
    // A linearized file also has an end marker near its start, which must not count.
    if !has_end(&bytes[len.saturating_sub((len / 2).clamp(64, 1 << 16))..len]) {
        return Err(Fault::Corrupt("it is cut off".into()));
    }
    match Pdf::new(bytes) {
        Ok(document) if document.pages().is_empty() => Err(Fault::Corrupt("it has no pages".into())),
        Ok(document) => Ok(document),
        Err(LoadPdfError::Decryption(
            DecryptionError::PasswordProtected | DecryptionError::UnsupportedAlgorithm,
        )) => Err(Fault::Encrypted),
        Err(LoadPdfError::Decryption(_)) => Err(Fault::Corrupt("its encryption is broken".into())),
        Err(LoadPdfError::Invalid) => Err(Fault::Corrupt("its structure cannot be read".into())),
    }
}

struct Reader<'a> {
    settings: InterpreterSettings,
    text_cache: InterpreterCache<'a>,
    picture_cache: RenderCache<'a>,
    font_cache: FontCache,
    lacks_font: Arc<AtomicBool>,
    has_broken_image: Arc<AtomicBool>,
}

impl<'a> Reader<'a> {
    fn new() -> Self {
        let (lacks_font, has_broken_image) = (Arc::<AtomicBool>::default(), Arc::<AtomicBool>::default());
        let flag = has_broken_image.clone();
        let settings = InterpreterSettings {
            font_resolver: fonts::resolver(lacks_font.clone()),
            warning_sink: Arc::new(move |warning| {
                flag.fetch_or(matches!(warning, InterpreterWarning::ImageDecodeFailure), Ordering::Relaxed);
            }),
            ..InterpreterSettings::default()
        };
        Self {
            settings,
            text_cache: InterpreterCache::new(),
            picture_cache: RenderCache::new(),
            font_cache: FontCache::default(),
            lacks_font,
            has_broken_image,
        }
    }

    fn read(&mut self, page: &'a page::Page<'a>, limits: Option<Limits>) -> Page {
        let found = glyphs::of_page(page, self.font_cache.fonts_of(page), &self.text_cache, &self.settings);
        let is_unmapped = found.has_unknown;
        let mut text = columns::text_of(found.glyphs, &found.lines);
        text.extend(annotations::of_page(page));
        let picture = limits.and_then(|limits| self.draw(page, limits));
        let lacks_font = picture.is_some()
            && self.lacks_font.load(Ordering::Relaxed)
            && (is_unmapped || text.contains(fonts::is_cjk));
        let defects = [
            (lacks_font, PageDefect::NoCjkFont),
            (is_unmapped, PageDefect::UnmappedText),
            (found.has_guesses, PageDefect::GuessedText),
            (
                page.page_stream().is_none() && page.raw().get::<Stream<'_>>("Contents").is_some(),
                PageDefect::BrokenContent,
            ),
            (self.has_broken_image.swap(false, Ordering::Relaxed), PageDefect::BrokenImage),
        ];
        Page {
            text,
            picture,
            defects: defects.into_iter().filter_map(|(is_so, defect)| is_so.then_some(defect)).collect(),
        }
    }

    /// Draws the page directly at the picture's size, so a huge page costs no extra memory.
    fn draw(&self, page: &'a page::Page<'a>, limits: Limits) -> Option<Picture> {
        let (width, height) = page.render_dimensions();
        let side = limits.side.min((f64::from(width.max(height)) * MAX_SCALE).max(16.0) as u32);
        let (columns, rows) = Limits { side, ..limits }.largest(width.into(), height.into());
        // The renderer rounds the size down.
        let (x_scale, y_scale) = ((columns as f32 + 0.25) / width, (rows as f32 + 0.25) / height);
        if !x_scale.is_normal() || !y_scale.is_normal() {
            return None;
        }
        let canvas = PixmapSettings { x_scale, y_scale, bg_color: WHITE };
        let drawn =
            hayro::render(page, &self.picture_cache, &self.settings, &RenderSettings::default(), &canvas);
        let pixels = to_grey_if_possible(
            drawn.data_as_u8_slice().as_chunks().0,
            drawn.width().into(),
            drawn.height().into(),
        )?;
        crate::image::fit::fit(pixels, Orientation::NoTransforms, false, limits)
    }
}

/// Returns a grey image if the page has no colour. Printed text is reduced to 16 shades, so that more pages fit in a
/// reply.
fn to_grey_if_possible(pixels: &[[u8; 4]], width: u32, height: u32) -> Option<DynamicImage> {
    if pixels.iter().any(|&[red, green, blue, _]| red != green || green != blue) {
        return RgbImage::from_raw(
            width,
            height,
            pixels.iter().flat_map(|&[red, green, blue, _]| [red, green, blue]).collect(),
        )
        .map(Into::into);
    }
    let is_print = pixels.iter().filter(|pixel| pixel[0] == 255).count() * 4 >= pixels.len() * 3;
    let shade =
        |pixel: &[u8; 4]| if is_print { ((u16::from(pixel[0]) + 8) / 17 * 17) as u8 } else { pixel[0] };
    GrayImage::from_raw(width, height, pixels.iter().map(shade).collect()).map(Into::into)
}
