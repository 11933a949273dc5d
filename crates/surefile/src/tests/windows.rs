//! What stops a rename or a deletion only on Windows: a program that holds the file, and the read-only attribute.

use std::os::windows::fs::OpenOptionsExt;

use super::*;

#[test]
fn a_save_waits_for_a_file_that_is_held_briefly() {
    const SHARE_READ: u32 = 0x1;
    let site = Site::new(Way::Swap);
    let mut held = Some(fs::File::options().read(true).share_mode(SHARE_READ).open(site.target()).unwrap());
    let mut attempts = 0;
    let release_at_second_attempt = move |_, step, _: &Path| {
        attempts += usize::from(step == Step::Rename);
        held.take_if(|_| attempts == 2);
        Ok(())
    };
    let (result, steps) = site.logged(release_at_second_attempt, || site.save());
    result.unwrap();
    assert_eq!(fs::read_to_string(site.target()).unwrap(), NEW);
    assert_eq!(steps.iter().filter(|(step, _)| *step == Step::Rename).count(), 2);
}

#[test]
fn a_read_only_file_can_be_removed_and_its_other_name_stays_read_only() {
    let site = Site::new(Way::Swap);
    let other = site.root.join("other.txt");
    fs::hard_link(site.target(), &other).unwrap();
    let mut permissions = fs::metadata(&other).unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(&other, permissions).unwrap();
    let dir = crate::disk::Dir::at(&site.root).unwrap();
    dir.remove("a.txt".as_ref()).unwrap();
    assert!(!site.target().exists() && fs::metadata(&other).unwrap().permissions().readonly());
    dir.remove("other.txt".as_ref()).unwrap();
}
