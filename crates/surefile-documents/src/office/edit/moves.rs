//! Keeping the XML of a paragraph that an edit removes in one place and adds in another, and with it its formatting and
//! its links.

use std::collections::HashSet;

use super::Editor;
use crate::office::map::Paragraph;

impl Editor<'_> {
    /// Gives each new paragraph the XML of a removed one with the same line. `vanishing` are the paragraphs that leave
    /// the XML, so that no ID in them can appear twice.
    pub(super) fn keep_moved(&mut self, vanishing: &HashSet<usize>) {
        // Both ends of a tracked move must be marked as changes.
        if self.map.is_tracking {
            return;
        }
        for alike in self.removed.values_mut() {
            alike.retain(|(index, _)| vanishing.contains(index));
            alike.reverse();
        }
        let mut changes = std::mem::take(&mut self.changes);
        let mut with_markers = Vec::new();
        for (&host, change) in &mut changes {
            let part = self.map.paragraphs[host].part;
            // What follows the last paragraph of a section is written into it, since the section must end after that.
            let ends_section = !self.map.paragraphs[host].properties.section.is_empty();
            let after = if ends_section { &mut [] } else { &mut change.after[..] };
            for new in change.before.iter_mut().chain(after) {
                let alike = self.removed.get_mut(&(part, std::mem::take(&mut new.line)));
                let Some((index, body)) = alike.and_then(Vec::pop) else { continue };
                let paragraph = &self.map.paragraphs[index];
                let mut xml = self.parts[part].xml[paragraph.xml.clone()].to_owned();
                if self.has_both_ends_of_markers(paragraph) {
                    with_markers.push(index);
                } else {
                    for marker in self.each_marker(paragraph) {
                        xml = xml.replacen(marker, "", 1);
                    }
                }
                new.moved = Some(xml);
                // Far from any list, an item's number was taken for text.
                self.expect(&new.text, &body);
            }
        }
        self.changes = changes;
        for index in with_markers {
            self.change(index).moves_markers = true;
        }
    }

    /// Whether each bookmark in the paragraph lies wholly inside it, as a heading's for the table of contents does.
    fn has_both_ends_of_markers(&self, paragraph: &Paragraph) -> bool {
        let mut open = HashSet::new();
        for marker in self.each_marker(paragraph) {
            let id = marker.split(":id=").nth(1).and_then(|rest| rest.split(['"', '\'']).nth(1));
            if !open.remove(&id) {
                open.insert(id);
            }
        }
        open.is_empty()
    }
}
