//! Changes while the process has so many files open that directories are closed between operations.

use super::changes::CASES;
use super::*;

#[test]
fn every_kind_of_change_has_the_same_result() {
    for case in CASES {
        let site = case.site();
        let (result, _) =
            hook::with_closed_directories(|| site.hooked(|_, _, _| Ok(()), || (case.act)(&site.tools)));
        assert!(result.is_ok(), "{}: {result:?}", case.name);
        assert_tree(&site.tree(), &case.undisturbed().new, case.name);
    }
}

#[test]
fn a_directory_that_was_replaced_is_not_mistaken_for_the_old_one() {
    let site = Site::new(Way::Swap);
    let (inner, moved) = (site.root.join("inner"), site.base().join("moved"));
    fs::create_dir(&inner).unwrap();
    let open = || crate::disk::Dir::at(&site.root)?.open_dir("inner".as_ref());
    let dir = hook::with_closed_directories(open).unwrap();
    let create = |name: &str| dir.create(name.as_ref(), crate::disk::Visibility::Usual).map(drop);
    create("first").unwrap();

    fs::rename(&inner, &moved).unwrap();
    fs::create_dir(&inner).unwrap();
    assert_eq!(create("second").unwrap_err().kind(), io::ErrorKind::NotFound);
    fs::remove_dir(&inner).unwrap();
    #[cfg(unix)]
    {
        // The link leads to the very same directory, which is now outside the root.
        std::os::unix::fs::symlink(&moved, &inner).unwrap();
        create("third").unwrap_err();
    }
    assert_eq!(Vec::from_iter(tree_of(&moved).into_keys()), ["first"]);
}
