//! `read` of an image.

use surefile_media::{Image, Remark};

use super::{Shown, Source, picture_limits};
use crate::api::call::Call;
use crate::base::refusal::{Problem, Refusal};
use crate::format::renderer::Renderer;
use crate::reply::content::{Content, ImageInfo, Picture};
use crate::store::ledger::Entry;

/// More than the line of text takes.
const TEXT_TOKENS: u64 = 50;

impl Call<'_> {
    pub(super) fn show_image(&self, source: &Source<'_>) -> Result<Shown, Refusal> {
        let (path, bytes) = (source.location.path(), source.whole()?);
        let entry = Entry::opaque(&bytes);
        let is_wanted = self.settings.images && !source.request.text_only;
        let limits = is_wanted.then(|| picture_limits(source.room.tokens().saturating_sub(TEXT_TOKENS), 1));
        let decoded = Renderer::start(self, path)?.image(bytes, limits)?;
        let Image { format, size: (width, height), remarks, picture } =
            decoded.map_err(|fault| Problem::Undecodable { path, fault })?;

        let is_animated = remarks.contains(&Remark::Animated);
        let remarks: String = remarks.into_iter().map(|remark| format!("; {}", words_for(remark))).collect();
        let shown = match &picture {
            Some(picture) if (picture.width, picture.height) == (width, height) => String::new(),
            Some(picture) => format!(", shown at {}x{}", picture.width, picture.height),
            None if is_wanted => "; there is no room to show it".into(),
            None if self.settings.images => "; text_only leaves it out".into(),
            None => "; pictures are turned off".into(),
        };
        let line = format!("[{format} image, {width}x{height}{shown}{remarks}]");
        let text = format!("{}\n", source.room.less("\n").prefix(&line));
        let content = Content::Image(ImageInfo { format, width, height, is_animated });
        Ok(Shown { text, content, pictures: picture.into_iter().map(Picture::new).collect(), entry })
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
