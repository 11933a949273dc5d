//! Images, which are shown as pictures.

use surefile_media::{Limits, Media, Region, Remark, sniff};
use surefile_text::Budget;

use super::layout::{MOST_PICTURES, picture_limits};
use super::renderer::Renderer;
use super::view::Stored;
use super::{
    Contents, Format, Probe, ReadRequest, SearchCost, Section, Shown, Snapshot, Source, extension_of, region,
};
use crate::base::content::{Content, ImageInfo, Next, Picture};
use crate::base::dialect::Dialect;
use crate::base::refusal::{Problem, Refusal};

/// The line that describes the image takes fewer tokens than this.
const TEXT_TOKENS: u64 = 50;
/// Each strip adds fewer tokens than this to that line.
const STRIP_TEXT_TOKENS: u64 = 20;

#[derive(Debug)]
pub(super) struct Image;

impl Format for Image {
    fn recognises(&self, probe: &Probe<'_>) -> bool {
        matches!(sniff(probe.head, probe.extension), Some(Media::Image | Media::UnsupportedImage(_)))
    }

    fn read(&self, source: &Source<'_>, request: &ReadRequest, room: Budget) -> Result<Shown, Refusal> {
        let path = source.path();
        let Stored { bytes, fingerprint } = source.whole()?;
        if let Some(Media::UnsupportedImage(format)) = sniff(&bytes, extension_of(path)) {
            return Err(Problem::UnsupportedImage { path, format }.into());
        }
        let mut renderer = Renderer::start(source)?;
        let surefile_media::Image { format, size, remarks, .. } =
            renderer.image(bytes, None)?.map_err(|fault| Problem::Undecodable { path, fault })?;
        let (width, height) = size;
        let wanted = region::parse(&request.region, size, path)?;
        let strip_limits = picture_limits(room.tokens().saturating_sub(2 * TEXT_TOKENS), 1);
        // Other tools have no `region`, so their callers could not ask for the next strip.
        let has_strips = source.formats.tool_names.reader == Some(Dialect::Native)
            && region::needs_strips(wanted, size, strip_limits.pixels);

        let drawn = if !source.formats.settings.images {
            Drawn::nothing("pictures are turned off")
        } else if request.text_only {
            Drawn::nothing("text_only leaves it out")
        } else if has_strips {
            draw_strips(&mut renderer, wanted, strip_limits)?
        } else {
            let part = ((wanted.width, wanted.height) != size).then_some(wanted);
            let picture =
                renderer.picture(part, picture_limits(room.tokens().saturating_sub(TEXT_TOKENS), 1))?;
            Drawn::single(picture, wanted, part.is_some())
        };

        let is_animated = remarks.contains(&Remark::Animated);
        let remarks: String = remarks.into_iter().map(|remark| format!("; {}", words_for(remark))).collect();
        let continuation = drawn.rest.map(|rest| format!(". Next: region={rest}")).unwrap_or_default();
        let description = format!("[{format} image, {width}x{height}{}{remarks}", drawn.words);
        let end = format!("{continuation}]\n");
        let text = format!("{}{end}", room.less(&end).prefix(&description));
        let next =
            drawn.rest.map(|rest| Next { offset: None, region: Some(rest.to_string()), ..Next::after(0) });
        let content = Content::Image(ImageInfo { format, width, height, is_animated, next });
        Ok(Shown { text, content, pictures: drawn.pictures, snapshot: Some(Snapshot::opaque(fingerprint)) })
    }

    fn search<'a>(&self, source: &Source<'a>) -> Result<Vec<Section<'a>>, Refusal> {
        Err(source.binary("an image"))
    }

    fn view(&self, source: &Source<'_>, stored: Stored) -> Result<Contents, Refusal> {
        let can_be_read = sniff(&stored.bytes, extension_of(source.path())) == Some(Media::Image);
        Ok(Contents::Opaque { bytes: stored.bytes, what: "an image", can_be_read })
    }

    fn search_cost(&self) -> SearchCost {
        SearchCost::Nothing
    }

    fn is_picture(&self) -> bool {
        true
    }
}

/// The pictures of one read.
struct Drawn {
    pictures: Vec<Picture>,
    /// What they show, as words that follow the image's size.
    words: String,
    /// The part of the wanted region for which there was no room.
    rest: Option<Region>,
}

impl Drawn {
    fn nothing(reason: &str) -> Self {
        Self { pictures: Vec::new(), words: format!("; {reason}"), rest: None }
    }

    fn single(picture: Option<surefile_media::Picture>, region: Region, is_part: bool) -> Self {
        let Some(picture) = picture else { return Self::nothing("there is no room to show it") };
        let mut words = if is_part { format!(", region {region}") } else { String::new() };
        if (picture.width, picture.height) != (region.width, region.height) {
            words += &format!(", shown at {}x{}", picture.width, picture.height);
        }
        Self { pictures: vec![Picture::new(picture)], words, rest: None }
    }
}

/// Draws strips from the top of `region`, as many as fit a reply without being shrunk.
fn draw_strips(renderer: &mut Renderer<'_>, region: Region, mut left: Limits) -> Result<Drawn, Refusal> {
    let text_pixels = picture_limits(STRIP_TEXT_TOKENS, 1).pixels;
    let mut pictures: Vec<Picture> = Vec::new();
    let mut rows = Vec::new();
    let mut rest = Some(region);
    while let Some(unshown) = rest
        && pictures.len() < MOST_PICTURES
    {
        let strip = region::first_strip(unshown, left.pixels);
        let Some(picture) = renderer.picture(Some(strip), left)? else { break };
        // A later strip that had to be made narrower than the first is left for the next call.
        if pictures.first().is_some_and(|first| picture.width + 1 < first.width) {
            break;
        }
        let pixels = u64::from(picture.width) * u64::from(picture.height) + text_pixels;
        left = Limits {
            pixels: left.pixels.saturating_sub(pixels),
            bytes: left.bytes - picture.data.len(),
            ..left
        };
        pictures.push(Picture::new(picture));
        rows.push(format!("{}-{}", strip.y, strip.y + strip.height));
        rest = region::after_strip(unshown, strip);
    }
    let Some(first) = pictures.first() else { return Ok(Drawn::nothing("there is no room to show it")) };
    let mut words = format!(", in strips: y={}", rows.join(", "));
    if first.width != region.width {
        words += &format!(", shown {} wide", first.width);
    }
    Ok(Drawn { pictures, words, rest })
}

fn words_for(remark: Remark) -> String {
    // A file may mark missing data with a number that has 39 digits.
    let number = |value: f32| match value.abs() {
        0.0 | 1e-4..1e10 => format!("{value}"),
        _ => format!("{value:e}"),
    };
    match remark {
        Remark::Animated => "it is animated, and only its first frame is shown".into(),
        Remark::MorePages => "it has more pages, and only the first is shown".into(),
        Remark::Preview => "this is only the file's preview".into(),
        Remark::MoreChannels { shown, total } => {
            format!("it has {total} channels, and is shown from the first {shown}")
        }
        Remark::Stretched { low, high } => {
            format!("its values, {} to {}, are stretched to full contrast", number(low), number(high))
        }
        Remark::Damaged => "it is damaged, so parts may be wrong".into(),
    }
}
