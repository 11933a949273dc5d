//! Planning many edits of one file as one, so that their cost is not their number times the file's size.

use surefile_text::{Endings, Replacement, Undo, independent_places, marker};

use super::Outcome;
use super::edit::{Draft, made_lately};
use crate::base::request::TextEdit;

impl Draft<'_> {
    /// How many of the first edits can be made as one, if that is two or more, and their outcome.
    pub(super) fn together(
        &self,
        edits: &[&TextEdit],
        earlier: Option<&Outcome>,
    ) -> Option<(usize, (Outcome, Undo))> {
        let context = self.context("").ok().filter(|_| self.base.merged().is_none())?;
        let (document, seen) = (context.document, earlier.map_or(self.base.seen(), |earlier| &earlier.seen));
        // Otherwise one edit can change how the lines end, or how the bytes decode, for the next.
        let is_regular = matches!(document.endings(), Endings::Lf | Endings::Crlf)
            && document.invalid() == 0
            && memchr::memchr(b'\r', document.text().as_bytes()).is_none();
        let is_plain = |edit: &&&TextEdit| {
            let may_be_repeat = self.edits.last() == Some(edit)
                || edit.new.contains(&edit.old) && made_lately(&self.base, &self.edits, edit).is_some();
            is_regular && !edit.replace_all && !edit.new.contains('\r') && !may_be_repeat
        };
        let texts = Vec::from_iter(edits.iter().take_while(is_plain).map(|edit| (&*edit.old, &*edit.new)));
        let places = (texts.len() > 1).then(|| independent_places(document.text(), &texts))?;

        let whole = places.into_iter().take_while(|place| !marker::is_cut_by(document.text(), place));
        let mut in_order = Vec::from_iter(whole.zip(0..));
        in_order.sort_by_key(|(place, _)| place.start);
        let in_bytes = document.to_bytes(in_order.iter().map(|(place, _)| place.clone())).zip(&in_order);
        let unseen = in_bytes.filter(|(bytes, _)| self.base.is_guarded() && !seen.covers(bytes.clone()));
        let count = unseen.map(|(_, (_, index))| *index).min().unwrap_or(in_order.len());
        if count < 2 {
            return None;
        }
        let replacements =
            Vec::from_iter(in_order.iter().filter(|(_, index)| *index < count).flat_map(|(place, index)| {
                Replacement::minimal(texts[*index].0, texts[*index].1, [place.start])
            }));
        let (mut outcome, undo) = context.made(seen, &replacements, Default::default()).ok()?;
        outcome.places = count;
        Some((count, (outcome, undo)))
    }
}
