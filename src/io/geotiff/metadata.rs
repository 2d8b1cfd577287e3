//! Text tags, and among them GDAL's own, which names and scales each band in XML.

use std::io::{Seek, Write};

use tiff::encoder::{DirectoryEncoder, TiffKind};
use tiff::tags::{Tag, Type, ValueBuffer};
use tiff::{Directory, TiffResult};

use super::decoder::Decoder;

pub const GDAL_METADATA: Tag = Tag::Unknown(42112);

/// The entities that XML needs, with `&` first.
const ENTITIES: [(&str, &str); 4] =
    [("&", "&amp;"), ("<", "&lt;"), (">", "&gt;"), ("\"", "&quot;")];

/// A text tag, or nothing. Bytes outside UTF-8 become `?`, which keeps offsets into the text true.
pub fn text(decoder: &mut Decoder, tag: Tag) -> TiffResult<String> {
    let mut buffer = ValueBuffer::empty(Type::ASCII);
    decoder.image_ifd().find_tag_buf(tag, &mut buffer)?;
    let bytes = buffer.as_bytes().split(|&byte| byte == 0).next().unwrap_or_default();
    let pieces = bytes.utf8_chunks();
    Ok(pieces.map(|piece| piece.valid().to_owned() + &"?".repeat(piece.invalid().len())).collect())
}

/// Adds a text tag. GDAL takes UTF-8, which the encoder's own way of writing text refuses.
pub fn write_text<W: Write + Seek, K: TiffKind>(
    tags: &mut DirectoryEncoder<'_, W, K>,
    tag: Tag,
    text: &str,
) -> TiffResult<()> {
    let entry = tags.write_entry_bytes(Type::ASCII, &[text.as_bytes(), &[0]].concat())?;
    tags.extend_from(&Directory::from_iter([(tag, entry)]));
    Ok(())
}

/// The band, role and value of each item that has a role, such as `scale`.
pub fn items(xml: &str) -> impl Iterator<Item = (usize, &str, String)> {
    xml.split("<Item ").skip(1).filter_map(|item| {
        let (attributes, rest) = item.split_once('>')?;
        let attribute = |opening| Some(attributes.split_once(opening)?.1.split_once('"')?.0);
        // GDAL escapes a value, then the document that holds it.
        let value = unescape(&unescape(rest.split_once("</Item>")?.0));
        Some((attribute("sample=\"")?.parse().ok()?, attribute("role=\"")?, value))
    })
}

/// The tag's text for bands with these names.
pub fn describe(names: &[String]) -> String {
    let items = names.iter().enumerate().map(|(band, name)| {
        let name = escape(&escape(name));
        format!("<Item name=\"DESCRIPTION\" sample=\"{band}\" role=\"description\">{name}</Item>")
    });
    format!("<GDALMetadata>{}</GDALMetadata>", items.collect::<String>())
}

fn escape(text: &str) -> String {
    ENTITIES.iter().fold(text.into(), |text, (plain, entity)| text.replace(plain, entity))
}

fn unescape(text: &str) -> String {
    ENTITIES.iter().rfold(text.into(), |text, (plain, entity)| text.replace(entity, plain))
}
