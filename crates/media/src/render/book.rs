//! Pages to a PDF for printing.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::fs::File;
use std::io::{self, Write};

use cosmic_text::{LayoutGlyph, fontdb};
use krilla::color::rgb;
use krilla::geom::{self, PathBuilder, Point, Transform};
use krilla::image::Image;
use krilla::metadata::{Metadata, PageLayout};
use krilla::page::PageSettings;
use krilla::paint::Fill;
use krilla::surface::Surface;
use krilla::text::{Font, GlyphId, KrillaGlyph, Tag};
use krilla::{Data, Document, SerializeSettings};
use mekiki_domain::geometry::Rect;

use super::crop::extent;
use super::fonts::{Fonts, Weight};
use super::layout::{BLEED, LABEL_PADDING, PAGE, Style};
use super::text::{Block, Paragraph};
use super::{Title, page};
use crate::{PrepareError, Sink};

const POINTS_PER_MM: f32 = 72.0 / 25.4;
const SHEET: f32 = PAGE + 2.0 * BLEED;
/// In millimetres: 31 and 14 points.
const HEADING_SIZE: f32 = 11.0;
const PERIOD_SIZE: f32 = 5.0;
/// Of a block's first paragraph, and of its second.
const INKS: [[u8; 3]; 2] = [[45, 42, 40], [92, 87, 82]];
const COVER_PAPER: [u8; 3] = [250, 246, 238];
const PAPER: [u8; 3] = [255; 3];

pub fn render(title: &Title, pages: &[File], mut output: &File, sink: &mut Sink) -> Result<(), PrepareError> {
    // Every colour then refers to an embedded sRGB profile.
    let settings = SerializeSettings { no_device_cs: true, enable_tagging: false, ..Default::default() };
    let mut document = Document::new_with(settings);
    let mut printer = Printer { fonts: Fonts::load()?, embedded: HashMap::new() };
    let name = printer.fonts.printable(&format!("{} {}", title.heading, title.period)).replace('\n', " ");
    // With the cover as the first page, these spreads are the book's own.
    let metadata = Metadata::new().title(name).creator("mekiki".into()).page_layout(PageLayout::TwoPageRight);
    document.set_metadata(metadata);
    let mut photos = pages.iter().map(page::Rendered::read);
    while let Some(first) = photos.next().transpose()? {
        sink.show_progress()?;
        let others = photos.by_ref().take(first.shots.len() - 1).collect::<io::Result<_>>()?;
        printer.print(first, others, title, &mut document.start_page_with(sheet()).surface())?;
    }
    let pdf =
        document.finish().map_err(|error| io::Error::other(format!("cannot write the PDF: {error:?}")))?;
    Ok(output.write_all(&pdf)?)
}

fn sheet() -> PageSettings {
    let square = |start: f32, side: f32| {
        let [start, side] = [start, side].map(|length| length * POINTS_PER_MM);
        geom::Rect::from_xywh(start, start, side, side)
    };
    let settings =
        PageSettings::from_wh(SHEET * POINTS_PER_MM, SHEET * POINTS_PER_MM).expect("it has a size");
    settings.with_bleed_box(square(0.0, SHEET)).with_trim_box(square(BLEED, PAGE))
}

struct Printer {
    fonts: Fonts,
    embedded: HashMap<(fontdb::ID, fontdb::Weight), Font>,
}

impl Printer {
    fn print(
        &mut self,
        first: page::Rendered,
        others: Vec<page::Rendered>,
        title: &Title,
        surface: &mut Surface,
    ) -> io::Result<()> {
        let layout = first.layout;
        let text = match layout.style {
            Style::Cover => {
                let heading = Paragraph::new(&title.heading, HEADING_SIZE, Weight::Bold);
                let period = Paragraph::new(&title.period, PERIOD_SIZE, Weight::Regular);
                Block::set(&mut self.fonts, &[heading, period], extent(layout.text))
            }
            _ => page::caption(&mut self.fonts, &first.shots),
        };

        let bleed = BLEED * POINTS_PER_MM;
        surface.push_transform(&Transform::from_row(POINTS_PER_MM, 0.0, 0.0, POINTS_PER_MM, bleed, bleed));
        if layout.style == Style::Cover {
            fill(surface, Rect([-BLEED, -BLEED, SHEET, SHEET]), COVER_PAPER);
        }
        for page::Rendered { layout, jpeg, .. } in [first].into_iter().chain(others) {
            let (Rect([x, y, width, height]), image) =
                (layout.photo, Image::from_jpeg(jpeg.into(), false).map_err(io::Error::other)?);
            surface.push_transform(&Transform::from_translate(x, y));
            surface.draw_image(image, geom::Size::from_wh(width, height).expect("a photo has pixels"));
            surface.pop();
        }
        if layout.style == Style::FullBleed && !text.lines.is_empty() {
            let [start, end] = layout.text.corners();
            fill(
                surface,
                Rect::spanning(start.map(|at| at - LABEL_PADDING), end.map(|at| at + LABEL_PADDING)),
                PAPER,
            );
        }
        let written = self.write(&text, layout.text.centre(), surface);
        surface.pop();
        written
    }

    fn write(&mut self, text: &Block, [x, y]: [f32; 2], surface: &mut Surface) -> io::Result<()> {
        // A gap is where a glyph was left out.
        let continues = |a: &LayoutGlyph, b: &LayoutGlyph| a.font_id == b.font_id && b.x - a.x - a.w < 0.01;
        for line in &text.lines {
            set_colour(surface, INKS[line.paragraph]);
            for run in line.glyphs.chunk_by(continues) {
                let first = &run[0];
                let glyph = |glyph: &LayoutGlyph| {
                    let (id, advance) = (GlyphId::new(glyph.glyph_id.into()), glyph.w / glyph.font_size);
                    KrillaGlyph::new(
                        id,
                        advance,
                        glyph.x_offset,
                        glyph.y_offset,
                        0.0,
                        glyph.start..glyph.end,
                        None,
                    )
                };
                let glyphs: Vec<_> = run.iter().map(glyph).collect();
                let start = Point::from_xy(x + first.x, y - text.size[1] / 2.0 + first.y);
                surface.draw_glyphs(start, &glyphs, self.font(first)?, &line.text, first.font_size, false);
            }
        }
        Ok(())
    }

    fn font(&mut self, glyph: &LayoutGlyph) -> io::Result<Font> {
        let font = match self.embedded.entry((glyph.font_id, glyph.font_weight)) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                let weight = [(Tag::new(b"wght"), glyph.font_weight.0.into())];
                // Shaping has mapped the file.
                let font = match self.fonts.system.db().face_source(glyph.font_id) {
                    Some((fontdb::Source::SharedFile(_, bytes), index)) => {
                        Font::new_variable(Data::from(bytes), index, &weight)
                    }
                    _ => None,
                };
                entry.insert(font.ok_or_else(|| io::Error::other("a font cannot be embedded"))?)
            }
        };
        Ok(font.clone())
    }
}

fn fill(surface: &mut Surface, Rect([x, y, width, height]): Rect, colour: [u8; 3]) {
    let mut path = PathBuilder::new();
    path.push_rect(geom::Rect::from_xywh(x, y, width, height).expect("it has a size"));
    set_colour(surface, colour);
    surface.draw_path(&path.finish().expect("it has a rectangle"));
}

fn set_colour(surface: &mut Surface, [red, green, blue]: [u8; 3]) {
    surface.set_fill(Some(Fill { paint: rgb::Color::new(red, green, blue).into(), ..Default::default() }));
}
