use std::path::Path;
use tar::{Archive, Builder, EntryType, Header};

#[test]
fn bad() {
    let record = b"24 linkpath=releases/v2\n";
    let mut builder = Builder::new(Vec::new());
    let mut pax = Header::new_ustar();
    pax.set_entry_type(EntryType::XHeader);
    pax.set_size(record.len() as u64);
    builder.append_data(&mut pax, "pax", &record[..]).unwrap();
    let mut link = Header::new_ustar();
    link.set_entry_type(EntryType::Symlink);
    link.set_size(0);
    link.set_link_name("releases").unwrap();
    builder.append_data(&mut link, "latest", &b""[..]).unwrap();
    let bytes = builder.into_inner().unwrap();

    let mut archive = Archive::new(&bytes[..]);
    let entry = archive.entries().unwrap().next().unwrap().unwrap();
    assert_eq!(
        entry.link_name().unwrap().unwrap(),
        Path::new("releases/v2")
    );
}
