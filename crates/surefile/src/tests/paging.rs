//! Reading a file that is too large to keep, page after page.

use super::*;
use crate::base::fingerprint::Fingerprint;
use crate::base::limits::LARGEST_KEPT;
use crate::disk::Dir;
use crate::{Code, Content};

/// A pass over the file takes 64 reads.
const FEW_READS: usize = 20;

fn write_large(site: &Site, unit: &str, last: &str) {
    fs::write(site.root.join("big"), unit.repeat(LARGEST_KEPT as usize / unit.len()) + last).unwrap();
    let (file, _) = Dir::at(&site.root).unwrap().open("big".as_ref()).unwrap();
    while file.settled_change_time().unwrap().is_none() {
        std::thread::yield_now();
    }
}

/// The last line shown, the file's number of lines, and how often the disk was read.
fn read(site: &Site, tools: &FileTools, request: ReadRequest) -> (String, u64, usize) {
    let reads = Rc::new(Cell::new(0));
    let counter = reads.clone();
    let count = move |_, step, _: &Path| {
        counter.set(counter.get() + usize::from(step == Step::Read));
        Ok(())
    };
    let reading = site.hooked(count, || tools.read(request)).0.unwrap();
    let Content::Lines(lines) = reading.content() else { panic!("{}", reading.text()) };
    (lines.iter().last().unwrap().into(), lines.total_lines, reads.get())
}

#[test]
fn only_the_first_page_takes_a_pass_over_the_file_even_in_another_process() {
    let site = Site::new(Way::Swap);
    write_large(&site, "a line.\n", "end\n");
    let stored = || site.restart().stored_tools("agent");
    for (first, second) in [(site.tools.clone(), site.tools.clone()), (stored(), stored())] {
        assert!(read(&site, &first, ReadRequest::new("big").limit(1)).2 > 64);
        let (line, total, reads) = read(&site, &second, ReadRequest::new("big").offset(-1));
        assert_eq!((line.as_str(), total, reads < FEW_READS), ("end", LARGEST_KEPT / 8 + 1, true));
        second.edit(EditRequest::new("big", "end", "END").dry_run(true)).unwrap();
    }
}

#[test]
fn a_page_within_a_long_line_goes_on_from_the_one_before() {
    let site = Site::new(Way::Swap);
    write_large(&site, "no break", "end");
    let reading = site.tools.read(ReadRequest::new("big").column(LARGEST_KEPT - 50_000)).unwrap();
    let Content::Lines(crate::Lines {
        next: Some(crate::Next { offset: Some(1), column: Some(column), .. }),
        ..
    }) = reading.content()
    else {
        panic!()
    };
    let (line, _, reads) = read(&site, &site.tools, ReadRequest::new("big").column(*column));
    assert_eq!((column - 1 + line.len() as u64, reads < FEW_READS), (LARGEST_KEPT + 3, true));
}

#[cfg(unix)]
#[test]
fn a_rewrite_of_the_same_size_under_the_old_time_is_noticed() {
    let site = Site::new(Way::Swap);
    write_large(&site, "a line.\n", "end\n");
    let modified = fs::metadata(site.root.join("big")).unwrap().modified().unwrap();
    read(&site, &site.tools, ReadRequest::new("big").limit(1));
    write_large(&site, "two\nof.\n", "END\n");
    fs::File::open(site.root.join("big")).unwrap().set_modified(modified).unwrap();
    let (line, total, _) = read(&site, &site.tools, ReadRequest::new("big").offset(-1));
    assert_eq!((line.as_str(), total), ("END", LARGEST_KEPT / 4 + 1));
}

#[test]
fn a_change_that_the_times_hide_is_stale_and_one_read_ends_that() {
    let site = Site::new(Way::Swap);
    write_large(&site, "a line.\n", "end\n");
    read(&site, &site.tools, ReadRequest::new("big").offset(-1));
    let (path, earlier) = (site.root.join("big"), Fingerprint::of(b"what it held before"));
    let mut entry = site.tools.ledger.entry(&path).unwrap();
    entry.iter_mut().for_each(|entry| entry.fingerprint = earlier);
    site.tools.ledger.put(&path, entry).unwrap();
    let edit = || site.tools.edit(EditRequest::new("big", "end", "END"));
    assert_eq!(edit().unwrap_err().code(), Code::Stale);
    read(&site, &site.tools, ReadRequest::new("big").offset(-1));
    edit().unwrap();
}

#[test]
fn a_file_that_shrinks_during_a_read_is_read_as_it_is_then() {
    let site = Site::new(Way::Swap);
    write_large(&site, "a line.\n", "end\n");
    let request = || ReadRequest::new("big").offset(400_000).limit(1);
    let reads = read(&site, &site.restart().tools(), request()).2;
    // The last read is that of the page, after the lines were counted.
    let (path, mut left) = (site.root.join("big"), reads);
    let shrink = move |_, step, _: &Path| {
        if step == Step::Read {
            left = left.wrapping_sub(1);
            if left == 0 {
                fs::write(&path, "rotated\n")?;
            }
        }
        Ok(())
    };
    let reading = site.hooked(shrink, || site.restart().tools().read(request())).0.unwrap();
    assert_eq!(reading.text(), "[offset=400000 is past the end: the file has 1 line.]");
}
