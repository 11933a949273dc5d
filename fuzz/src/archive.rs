//! Archives and compressed files. The input is the file.

use std::io::Read;
use std::rc::Rc;

use surefile_documents::archive::{Data, MemberKind, Packing};

/// A few bytes can unpack to gigabytes, so only this much of each member is read.
const READ_BYTES: usize = 1 << 18;

/// Whether any content was read.
pub fn check(input: &[u8]) -> bool {
    let (bytes, len) = (input.to_vec(), input.len() as u64);
    let read_at = move |at: u64, buffer: &mut [u8]| bytes.get(at as usize..).unwrap_or_default().read(buffer);
    match Packing::of(&Data { read_at: Rc::new(read_at), len: Some(len) }) {
        Ok(Some(Packing::Compressed(content))) => reads_alike_from_any_offset(&content),
        Ok(Some(Packing::Archive(unopened))) => {
            let Ok(archive) = unopened.open() else { return false };
            let mut has_content = false;
            for (path, member) in archive.members_below("").take(20) {
                assert!(path.split('/').all(|name| !["", ".", ".."].contains(&name)), "{path:?}");
                if member.kind == MemberKind::File
                    && let Ok(content) = archive.content(member)
                {
                    has_content |= reads_alike_from_any_offset(&content);
                }
            }
            has_content
        }
        Ok(None) | Err(_) => false,
    }
}

fn reads_alike_from_any_offset(content: &Data) -> bool {
    let Ok(head) = content.head(READ_BYTES) else { return false };
    assert!(content.len.is_none_or(|len| len.min(READ_BYTES as u64) == head.len() as u64));
    let expected = &head[head.len() / 2..];
    let mut second_half = vec![0; expected.len()];
    assert_eq!((content.read_at)(head.len() as u64 / 2, &mut second_half).ok(), Some(expected.len()));
    assert_eq!(second_half, expected);
    true
}
