//! Captions, stars and named faces, as Lightroom, digiKam, darktable, Picasa and Windows write them in XMP.

use mekiki_domain::geometry::Rect;
use mekiki_domain::notes::{BEST_STARS, Notes, REJECTED_STARS};
use roxmltree::Node;

use super::xmp::{PHOTOSHOP, RDF, XMP};

const DUBLIN_CORE: &str = "http://purl.org/dc/elements/1.1/";
const REGIONS: &str = "http://www.metadataworkinggroup.com/schemas/regions/";
const AREA: &str = "http://ns.adobe.com/xmp/sType/Area#";
const WINDOWS: &str = "http://ns.microsoft.com/photo/1.2/";
const WINDOWS_REGION: &str = "http://ns.microsoft.com/photo/1.2/t/Region#";

const CAPTIONS: [(&str, &str); 4] =
    [(DUBLIN_CORE, "title"), (PHOTOSHOP, "Headline"), (DUBLIN_CORE, "subject"), (DUBLIN_CORE, "description")];
/// Those of digiKam and Lightroom, which leave the stars as they are.
const REJECTIONS: [((&str, &str), &str); 2] = [
    (("http://www.digikam.org/ns/1.0/", "PickLabel"), "1"),
    (("http://ns.adobe.com/xmp/1.0/DynamicMedia/", "pick"), "-1"),
];

pub(super) fn read(description: Node, notes: &mut Notes) {
    let children = |name| description.children().filter(move |child| child.has_tag_name(name));
    for name in CAPTIONS {
        let texts = children(name)
            .flat_map(|child| child.descendants())
            .filter(Node::is_text)
            .filter_map(|it| it.text());
        description.attribute(name).into_iter().chain(texts).for_each(|text| notes.add_caption(text));
    }
    let stars = field(description, (XMP, "Rating")).and_then(|stars| stars.parse::<f32>().ok());
    notes.stars = notes
        .stars
        .or(stars.map(|stars| stars as i8).filter(|stars| (REJECTED_STARS..=BEST_STARS).contains(stars)));
    if REJECTIONS.iter().any(|&(name, value)| field(description, name) == Some(value)) {
        notes.stars = Some(REJECTED_STARS);
    }
    let lists = children((REGIONS, "Regions")).chain(children((WINDOWS, "RegionInfo")));
    for region in lists.flat_map(|list| list.descendants()).filter(|item| item.has_tag_name((RDF, "li"))) {
        if let Some((name, rect)) = face(region).or_else(|| face_of_windows(region)) {
            notes.add_face(name, rect);
        }
    }
}

/// Its position is that of its centre.
fn face<'a>(region: Node<'a, '_>) -> Option<(&'a str, Rect)> {
    let area = structure(region).children().find(|child| child.has_tag_name((REGIONS, "Area")))?;
    let [x, y, width, height] =
        ["x", "y", "w", "h"].map(|name| field(area, (AREA, name))?.parse::<f32>().ok());
    let name = field(region, (REGIONS, "Name"))
        .filter(|_| field(region, (REGIONS, "Type")).is_none_or(|kind| kind == "Face"));
    Some((name?, Rect([x? - width? / 2.0, y? - height? / 2.0, width?, height?])))
}

fn face_of_windows<'a>(region: Node<'a, '_>) -> Option<(&'a str, Rect)> {
    let numbers =
        field(region, (WINDOWS_REGION, "Rectangle"))?.split(',').map(|number| number.trim().parse().ok());
    let rect = Rect(numbers.collect::<Option<Vec<_>>>()?.try_into().ok()?);
    Some((field(region, (WINDOWS_REGION, "PersonDisplayName"))?, rect))
}

/// It is an attribute or an element.
fn field<'a>(parent: Node<'a, '_>, name: (&str, &str)) -> Option<&'a str> {
    let parent = structure(parent);
    parent
        .attribute(name)
        .or_else(|| parent.children().find(|child| child.has_tag_name(name))?.text())
        .map(str::trim)
}

/// Its fields may be wrapped in a description.
fn structure<'a, 'input>(node: Node<'a, 'input>) -> Node<'a, 'input> {
    node.children().find(|child| child.has_tag_name((RDF, "Description"))).unwrap_or(node)
}
