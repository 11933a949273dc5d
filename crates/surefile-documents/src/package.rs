//! Reading a ZIP package within the limits, and writing it back with some parts changed.

use std::collections::HashMap;
use std::io::{Cursor, Read, Seek, Write};

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use zip::unstable::read::ZipIterable;
use zip::{ZipArchive, ZipWriter};

use crate::xml::Reader;
use crate::{Error, Limit, MAX_MEMBERS, MAX_UNPACKED_BYTES, Result};

/// The ZIP file that holds a document's parts. Part names have no leading `/`, and their case does not matter.
pub struct Package<R> {
    archive: ZipArchive<R>,
    /// The index of each member, by its name as [`normalize`] gives it.
    indexes: HashMap<String, usize>,
    /// How much more may be unpacked. Reading a part twice counts twice, since a document can name one part any
    /// number of times.
    allowance: u64,
}

/// A [`Package`] in memory.
pub type PackageInMemory<'a> = Package<Cursor<&'a [u8]>>;

/// A link from one part of an Office package to another, or to something outside.
#[derive(Clone, Debug)]
pub struct Relationship {
    /// What the part's XML calls it, such as `rId1`.
    pub id: String,
    /// The last segment of its type, such as `styles`. That is the same in Strict and in Transitional OOXML.
    pub kind: String,
    /// The name of a part, or an address if it is external.
    pub target: String,
    /// Whether it points outside the package. Such a target is never opened.
    pub is_external: bool,
}

/// Opens any ZIP file. The number of members is checked before their list is loaded.
pub fn open_zip<R: Read + Seek>(mut file: R) -> Result<ZipArchive<R>> {
    if ZipIterable::try_new(&mut file, zip::read::Config::default())?.len() > MAX_MEMBERS {
        return Err(Error::TooLarge(Limit::Members));
    }
    Ok(ZipArchive::new(file)?)
}

/// The name of the part that `target` means in the part `source`. It decodes `%20` and drops a `#fragment`.
pub fn resolve(source: &str, target: &str) -> String {
    let target = target.split('#').next().unwrap_or_default().replace('\\', "/");
    let target = percent_encoding::percent_decode_str(&target).decode_utf8_lossy();
    let mut segments: Vec<&str> = source.split('/').collect();
    segments.pop();
    if target.starts_with('/') {
        segments.clear();
    }
    for segment in target.split('/') {
        match segment {
            "" | "." => {}
            ".." => drop(segments.pop()),
            _ => segments.push(segment),
        }
    }
    segments.join("/")
}

impl<'a> PackageInMemory<'a> {
    /// Opens a document's package. Fails at once if its members together are past the limits.
    pub fn open(bytes: &'a [u8]) -> Result<Self> {
        let archive = open_zip(Cursor::new(bytes))?;
        let mut total = 0u64;
        for index in 0..archive.len() {
            total = total.saturating_add(archive.by_index_data(index)?.size());
        }
        if total > MAX_UNPACKED_BYTES {
            return Err(Error::TooLarge(Limit::UnpackedBytes));
        }
        Ok(Self::from_archive(archive))
    }
}

impl<R: Read + Seek> Package<R> {
    pub(crate) fn from_archive(archive: ZipArchive<R>) -> Self {
        let names = archive.file_names().enumerate();
        let indexes = names.filter_map(|(index, name)| Some((normalize(&name.ok()?), index))).collect();
        Self { archive, indexes, allowance: MAX_UNPACKED_BYTES }
    }

    /// Whether it has this part.
    pub fn contains(&self, name: &str) -> bool {
        self.index(name).is_ok()
    }

    /// How many bytes this part unpacks to, if it exists.
    pub fn size(&self, name: &str) -> Option<u64> {
        Some(self.archive.by_index_data(self.index(name).ok()?).ok()?.size())
    }

    /// A part as a stream, which fails if the part is damaged. A missing part is [`Error::Corrupt`].
    pub fn stream(&mut self, name: &str) -> Result<impl Read + use<'_, R>> {
        let member = self.archive.by_index(self.index(name)?)?;
        let left = member.size();
        self.allowance = self.allowance.checked_sub(left).ok_or(Error::TooLarge(Limit::UnpackedBytes))?;
        Ok(Exact { inner: member, left })
    }

    /// A part's bytes.
    pub fn bytes(&mut self, name: &str) -> Result<Vec<u8>> {
        let size = self.size(name).unwrap_or(0);
        let mut stream = self.stream(name)?;
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(size as usize)?;
        stream.read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    /// An XML part, decoded by its byte-order mark or its declaration. The mark stays in the text.
    pub fn xml(&mut self, name: &str) -> Result<String> {
        let bytes = self.bytes(name)?;
        let encoding = xml_encoding(&bytes);
        let text = if encoding == UTF_8 {
            String::from_utf8(bytes).ok()
        } else {
            encoding.decode_without_bom_handling_and_without_replacement(&bytes).map(String::from)
        };
        text.ok_or_else(|| Error::corrupt(format_args!("{name:?} is not valid {}", encoding.name())))
    }

    /// At most the first `length` bytes of an XML part, decoded.
    pub(crate) fn xml_prefix(&mut self, name: &str, length: u64) -> Result<String> {
        let bytes = self.prefix(self.index(name)?, length)?;
        Ok(xml_encoding(&bytes).decode_without_bom_handling(&bytes).0.into_owned())
    }

    /// The links from a part, in order. The part `""` is the package itself.
    pub fn relationships(&mut self, source: &str) -> Result<Vec<Relationship>> {
        let name = relationships_part(source);
        if !self.contains(&name) {
            return Ok(Vec::new());
        }
        let xml = self.xml(&name)?;
        let mut reader = Reader::new(&xml);
        let root = reader.root()?;
        let mut links = Vec::new();
        while let Some(link) = reader.child(&root)? {
            let [id, kind, target] = ["Id", "Type", "Target"].map(|name| link.attr(name).unwrap_or_default());
            let is_external = link.attr("TargetMode").is_some_and(|mode| mode == "External");
            links.push(Relationship {
                id: id.into_owned(),
                kind: kind.rsplit('/').next().unwrap_or_default().to_owned(),
                target: if is_external { target.into_owned() } else { resolve(source, &target) },
                is_external,
            });
        }
        Ok(links)
    }

    /// The first part of this kind that `source` links to. `related("", "officeDocument")` is the main part.
    pub fn related(&mut self, source: &str, kind: &str) -> Result<Option<String>> {
        let mut links = self.relationships(source)?.into_iter();
        Ok(links.find(|link| link.kind == kind && !link.is_external).map(|link| link.target))
    }

    /// The package with these XML parts replaced, each in the encoding that it had. `None` removes a part, and a new
    /// name adds one at the end. Every other member keeps its place, its date and its compressed bytes.
    pub fn rewrite(&mut self, parts: &[(&str, Option<&str>)]) -> Result<Vec<u8>> {
        if self.archive.has_duplicate_names() {
            return Err(Error::corrupt("two of its parts have the same name"));
        }
        let mut replaced = HashMap::new();
        let mut added = Vec::new();
        for &(name, xml) in parts {
            match self.index(name) {
                Ok(index) => drop(replaced.insert(index, xml)),
                Err(_) => added.extend(xml.map(|xml| (name, xml))),
            }
        }
        let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
        writer.set_raw_comment(self.archive.comment().into())?;
        for index in 0..self.archive.len() {
            match replaced.get(&index) {
                None => writer.raw_copy_file(self.archive.by_index_raw(index)?)?,
                Some(None) => {}
                Some(Some(xml)) => {
                    let encoding = xml_encoding(&self.prefix(index, 1024)?);
                    let member = self.archive.by_index_raw(index)?;
                    writer.start_file(member.name()?, member.options())?;
                    write_encoded(&mut writer, xml, encoding)?;
                }
            }
        }
        for (name, xml) in added {
            writer.start_file(name, zip::write::SimpleFileOptions::default())?;
            writer.write_all(xml.as_bytes())?;
        }
        Ok(writer.finish()?.into_inner())
    }

    fn index(&self, name: &str) -> Result<usize> {
        let index = self.indexes.get(&normalize(name));
        index.copied().ok_or_else(|| Error::corrupt(format_args!("its part {name:?} is missing")))
    }

    fn prefix(&mut self, index: usize, length: u64) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.archive.by_index(index)?.take(length).read_to_end(&mut bytes)?;
        Ok(bytes)
    }
}

/// Fails unless a member unpacks to the size that the package gives, since the limits were checked against that size.
struct Exact<R> {
    inner: R,
    left: u64,
}

impl<R: Read> Read for Exact<R> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        let count = self.inner.read(buffer)?;
        let ends_early = count == 0 && !buffer.is_empty() && self.left > 0;
        if ends_early || count as u64 > self.left {
            return Err(std::io::Error::other("a part does not have the size that the package gives"));
        }
        self.left -= count as u64;
        Ok(count)
    }
}

/// The name of the part that holds the links from `source`.
pub fn relationships_part(source: &str) -> String {
    match source.rsplit_once('/') {
        Some((folder, name)) => format!("{folder}/_rels/{name}.rels"),
        None => format!("_rels/{source}.rels"),
    }
}

/// Programs differ in the case, the slashes and the percent signs of the names that they store.
fn normalize(name: &str) -> String {
    let name = percent_encoding::percent_decode_str(name).decode_utf8_lossy();
    name.replace('\\', "/").trim_start_matches('/').to_ascii_lowercase()
}

fn xml_encoding(bytes: &[u8]) -> &'static Encoding {
    if let Some((encoding, _)) = Encoding::for_bom(bytes) {
        return encoding;
    }
    match bytes {
        [b'<', 0, ..] => UTF_16LE,
        [0, b'<', ..] => UTF_16BE,
        _ => match quick_xml::Reader::from_reader(&bytes[..bytes.len().min(1024)]).read_event() {
            // `output_encoding` turns a wrong claim of UTF-16 into UTF-8.
            Ok(quick_xml::events::Event::Decl(declaration)) => {
                declaration.encoder().map_or(UTF_8, Encoding::output_encoding)
            }
            _ => UTF_8,
        },
    }
}

fn write_encoded(writer: &mut impl Write, xml: &str, encoding: &'static Encoding) -> std::io::Result<()> {
    if encoding == UTF_16LE || encoding == UTF_16BE {
        let to_bytes = if encoding == UTF_16LE { u16::to_le_bytes } else { u16::to_be_bytes };
        writer.write_all(&xml.encode_utf16().flat_map(to_bytes).collect::<Vec<u8>>())
    } else {
        // A character that the encoding lacks becomes a character reference, which is right for XML.
        writer.write_all(&encoding.encode(xml).0)
    }
}
