//! XMP packets.

use mekiki_domain::capture::{Moment, Source};
use mekiki_domain::media_info::Location;
use memchr::memmem;
use roxmltree::{Document, ParsingOptions};

use super::{Metadata, xmp_notes};

pub(super) const RDF: &str = "http://www.w3.org/1999/02/22-rdf-syntax-ns#";
const EXIF: &str = "http://ns.adobe.com/exif/1.0/";
pub(super) const PHOTOSHOP: &str = "http://ns.adobe.com/photoshop/1.0/";
const TIFF: &str = "http://ns.adobe.com/tiff/1.0/";
pub(super) const XMP: &str = "http://ns.adobe.com/xap/1.0/";

/// The best first.
const DEPICTED_DATES: [(&str, &str); 2] = [(EXIF, "DateTimeOriginal"), (PHOTOSHOP, "DateCreated")];
/// Of the file, which in a sidecar may be the sidecar itself.
const FILE_DATES: [(&str, &str); 2] = [(XMP, "CreateDate"), (EXIF, "DateTimeDigitized")];
/// A long Photoshop history has some thousands.
const MAX_NODES: u32 = 200_000;

impl Metadata {
    /// Reads the first packet found anywhere in `bytes`.
    pub fn read_xmp(&mut self, bytes: &[u8]) {
        let Some(xml) = element(bytes, "x:xmpmeta").or_else(|| element(bytes, "rdf:RDF")) else { return };
        let xml = String::from_utf8_lossy(xml);
        let options = ParsingOptions { nodes_limit: MAX_NODES, ..Default::default() };
        let Ok(document) = Document::parse_with_options(&xml, options) else { return };
        let Some(root) = document.descendants().find(|node| node.has_tag_name((RDF, "RDF"))) else { return };
        // Descriptions deeper down are about other files, such as the pictures placed in a collage.
        let property = |name: (&str, &str)| {
            root.children().find_map(|description| {
                // Text with translations lies in a list, the default first.
                let child = || {
                    let child = description.children().find(|child| child.has_tag_name(name))?;
                    child.descendants().find(|item| item.has_tag_name((RDF, "li"))).unwrap_or(child).text()
                };
                description.attribute(name).or_else(child)
            })
        };
        let date = |name| property(name).and_then(Moment::parse).filter(|moment| moment.is_plausible());
        self.depicted = self.depicted.or_else(|| DEPICTED_DATES.into_iter().find_map(date));
        for name in DEPICTED_DATES.into_iter().chain(FILE_DATES) {
            self.add_date(Source::Xmp, date(name));
        }
        let degrees = |name| coordinate(property((EXIF, name))?, property((EXIF, &format!("{name}Ref"))));
        let position = degrees("GPSLatitude").zip(degrees("GPSLongitude"));
        self.add_location(position.and_then(|(lat, lon)| Location::new(lat, lon)));
        let orientation = property((TIFF, "Orientation")).and_then(|value| value.trim().parse().ok());
        self.stated_orientation = orientation.filter(|value| (1..=8).contains(value));
        self.add_camera(property((TIFF, "Make")), property((TIFF, "Model")));
        self.add_software(property((XMP, "CreatorTool")));
        self.add_comment(property((EXIF, "UserComment")));
        root.children().for_each(|description| xmp_notes::read(description, &mut self.notes));
    }
}

fn element<'a>(bytes: &'a [u8], name: &str) -> Option<&'a [u8]> {
    let rest = &bytes[memmem::find(bytes, format!("<{name}").as_bytes())?..];
    let end = format!("</{name}>");
    Some(&rest[..memmem::find(rest, end.as_bytes())? + end.len()])
}

/// `48,53.32N`, `48,53,19N` or `-48.89`. Apple and others state the hemisphere apart.
fn coordinate(text: &str, hemisphere: Option<&str>) -> Option<f64> {
    let text = text.trim();
    let parts = text.trim_end_matches(['N', 'E', 'S', 'W']).split(',').zip([1.0, 60.0, 3600.0]);
    let degrees =
        parts.map(|(part, per)| Some(part.trim().parse::<f64>().ok()?.abs() / per)).sum::<Option<f64>>()?;
    let is_stated_apart = hemisphere.is_some_and(|side| side.trim().starts_with(['S', 's', 'W', 'w']));
    Some(if is_stated_apart || text.starts_with('-') || text.ends_with(['S', 'W']) {
        -degrees
    } else {
        degrees
    })
}
