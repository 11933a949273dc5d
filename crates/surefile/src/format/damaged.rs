//! A binary file that is named as an Office document, but does not begin like one.

use surefile_documents::Error;
use surefile_text::{Budget, Detector, Hints};

use super::document::is_container;
use super::view::Stored;
use super::{Contents, Format, Probe, ReadRequest, Section, Shown, Source, names_a_package};
use crate::base::refusal::Refusal;
use crate::base::refusal::documents::DocumentProblem;

#[derive(Debug)]
pub(super) struct Damaged;

impl Format for Damaged {
    fn recognises(&self, probe: &Probe<'_>) -> bool {
        // Office's lock files and macOS's metadata files take the name of the document that they belong to.
        let is_companion = || probe.name.starts_with("~$") || probe.name.starts_with("._");
        names_a_package(probe.extension)
            && !is_companion()
            && !is_container(probe.head)
            && Detector::new(probe.head, Hints::default()).is_err()
    }

    fn read(&self, source: &Source<'_>, _: &ReadRequest, _: Budget) -> Result<Shown, Refusal> {
        Err(refusal(source))
    }

    fn search<'a>(&self, source: &Source<'a>) -> Result<Vec<Section<'a>>, Refusal> {
        Err(refusal(source))
    }

    fn view(&self, source: &Source<'_>, stored: Stored) -> Result<Contents, Refusal> {
        Ok(Contents::Unreadable { bytes: stored.bytes, refusal: refusal(source) })
    }
}

fn refusal(source: &Source<'_>) -> Refusal {
    let cause = Error::corrupt("it does not begin as a document does");
    Refusal::of_document(source.path(), DocumentProblem::Unreadable(cause))
}
