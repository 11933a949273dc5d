//! Images, which are shown as pictures.

use surefile_media::{Media, Remark, sniff};
use surefile_text::Budget;

use super::layout::picture_limits;
use super::renderer::Renderer;
use super::view::Stored;
use super::{Contents, Format, Probe, ReadRequest, SearchCost, Section, Shown, Snapshot, Source};
use crate::base::content::{Content, ImageInfo, Picture};
use crate::base::refusal::{Problem, Refusal};

/// The line that describes the image takes fewer tokens than this.
const TEXT_TOKENS: u64 = 50;

#[derive(Debug)]
pub(super) struct Image;

impl Format for Image {
    fn recognises(&self, probe: &Probe<'_>) -> bool {
        sniff(probe.head, probe.extension) == Some(Media::Image)
    }

    fn read(&self, source: &Source<'_>, request: &ReadRequest, room: Budget) -> Result<Shown, Refusal> {
        let path = source.path();
        let Stored { bytes, fingerprint } = source.whole()?;
        let allows_pictures = source.formats.settings.images;
        let is_wanted = allows_pictures && !request.text_only;
        let limits = is_wanted.then(|| picture_limits(room.tokens().saturating_sub(TEXT_TOKENS), 1));
        let decoded = Renderer::start(source)?.image(bytes, limits)?;
        let surefile_media::Image { format, size: (width, height), remarks, picture } =
            decoded.map_err(|fault| Problem::Undecodable { path, fault })?;

        let is_animated = remarks.contains(&Remark::Animated);
        let remarks: String = remarks.into_iter().map(|remark| format!("; {}", words_for(remark))).collect();
        let shown = match &picture {
            Some(picture) if (picture.width, picture.height) == (width, height) => String::new(),
            Some(picture) => format!(", shown at {}x{}", picture.width, picture.height),
            None if is_wanted => "; there is no room to show it".into(),
            None if allows_pictures => "; text_only leaves it out".into(),
            None => "; pictures are turned off".into(),
        };
        let line = format!("[{format} image, {width}x{height}{shown}{remarks}]");
        let text = format!("{}\n", room.less("\n").prefix(&line));
        let content = Content::Image(ImageInfo { format, width, height, is_animated });
        let pictures = picture.into_iter().map(Picture::new).collect();
        Ok(Shown { text, content, pictures, snapshot: Some(Snapshot::opaque(fingerprint)) })
    }

    fn search<'a>(&self, source: &Source<'a>) -> Result<Vec<Section<'a>>, Refusal> {
        Err(source.binary("an image"))
    }

    fn view(&self, _: &Source<'_>, stored: Stored) -> Result<Contents, Refusal> {
        Ok(Contents::Opaque { bytes: stored.bytes, what: "an image", can_be_read: true })
    }

    fn search_cost(&self) -> SearchCost {
        SearchCost::Nothing
    }

    fn is_picture(&self) -> bool {
        true
    }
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
