//! `read` of an image.

use surefile_media::Image;

use super::{Shown, Source, picture_limits};
use crate::call::Call;
use crate::content::{Content, ImageInfo, Picture};
use crate::ledger::Entry;
use crate::refusal::{Problem, Refusal};
use crate::renderer::Renderer;

/// More than the line of text takes.
const TEXT_TOKENS: u64 = 50;

impl Call<'_> {
    pub(super) fn show_image(&self, source: &Source<'_>) -> Result<Shown, Refusal> {
        let (path, bytes) = (source.location.path(), source.whole()?);
        let entry = Entry::opaque(&bytes);
        let is_wanted = self.settings.images && !source.request.text_only;
        let limits = is_wanted.then(|| picture_limits(source.room.tokens().saturating_sub(TEXT_TOKENS), 1));
        let decoded = Renderer::start(self, path)?.image(bytes, limits)?;
        let Image { format, size: (width, height), is_animated, has_more_pages, is_flawed, picture } =
            decoded.map_err(|fault| Problem::Undecodable { path, fault })?;

        let remarks = [
            (is_animated, "; it is animated, and only its first frame is shown"),
            (has_more_pages, "; it has more pages, and only the first is shown"),
            (is_flawed, "; it is damaged, so parts may be wrong"),
        ];
        let remarks: String =
            remarks.into_iter().filter_map(|(is_so, remark)| is_so.then_some(remark)).collect();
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
