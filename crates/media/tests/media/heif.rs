use image::RgbImage;
use libheif_rs::{
    Channel, ColorProfileRaw, ColorSpace, CompressionFormat, EncoderQuality, EncodingOptions, HeifContext,
    Image, ImageOrientation, LibHeif, RgbChroma, color_profile_types,
};
use mekiki_domain::capture::Source;
use mekiki_domain::geometry::Size;

use crate::support::*;
use crate::tiff;

#[derive(Default)]
pub struct Heic {
    pub is_tiled: bool,
    pub orientation: Option<ImageOrientation>,
    pub exif: Option<Vec<u8>>,
    pub xmp: Option<String>,
    pub icc: Option<Vec<u8>>,
}

impl Heic {
    pub fn of(self, image: &RgbImage) -> Vec<u8> {
        static LIBRARY: std::sync::LazyLock<LibHeif> = std::sync::LazyLock::new(LibHeif::new);
        let mut encoder = LIBRARY.encoder_for_format(CompressionFormat::Hevc).unwrap();
        encoder.set_quality(EncoderQuality::Lossy(90)).unwrap();
        let mut options = EncodingOptions::new().unwrap();
        options.set_image_orientation(self.orientation.unwrap_or(ImageOrientation::Normal));
        let mut context = HeifContext::new().unwrap();
        let mut handle = if self.is_tiled {
            let (width, height) = (image.width() / 2, image.height() / 2);
            let tiles = [(0, 0), (width, 0), (0, height), (width, height)]
                .map(|(x, y)| self.pixels(&image::imageops::crop_imm(image, x, y, width, height).to_image()));
            context.encode_grid(&tiles, 2.try_into().unwrap(), &mut encoder, Some(options)).unwrap().unwrap()
        } else {
            context.encode_image(&self.pixels(image), &mut encoder, Some(options)).unwrap()
        };
        context.set_primary_image(&mut handle).unwrap();
        self.exif.inspect(|exif| context.add_exif_metadata(&handle, exif).unwrap());
        self.xmp.inspect(|xmp| context.add_xmp_metadata(&handle, xmp.as_bytes()).unwrap());
        context.write_to_bytes().unwrap()
    }

    fn pixels(&self, image: &RgbImage) -> Image {
        let mut pixels = Image::new(image.width(), image.height(), ColorSpace::Rgb(RgbChroma::Rgb)).unwrap();
        pixels.create_plane(Channel::Interleaved, image.width(), image.height(), 8).unwrap();
        let plane = pixels.planes_mut().interleaved.unwrap();
        for (row, source) in plane.data.chunks_mut(plane.stride).zip(image.chunks(image.width() as usize * 3))
        {
            row[..source.len()].copy_from_slice(source);
        }
        if let Some(icc) = self.icc.clone() {
            pixels.set_color_profile_raw(&ColorProfileRaw::new(color_profile_types::PROF, icc)).unwrap();
        }
        pixels
    }
}

/// In EXIF's order.
const ORIENTATIONS: [ImageOrientation; 8] = {
    use ImageOrientation::*;
    [
        Normal,
        FlipHorizontally,
        Rotate180,
        FlipVertically,
        Rotate90CwThenFlipHorizontally,
        Rotate90Cw,
        Rotate90CwThenFlipVertically,
        Rotate270Cw,
    ]
};

#[test]
fn the_containers_orientation_applies_and_exifs_does_not_again() {
    for (value, orientation) in (1..).zip(ORIENTATIONS) {
        let heic = || Heic {
            orientation: Some(orientation),
            exif: Some(tiff::oriented(value)),
            ..Default::default()
        };
        let photo = prepare(&heic().of(&stored_card(value)));
        photo.assert_is_card(&format!("{orientation:?}"));
        assert_eq!(photo.info.mime_type, "image/heic");
        prepare_turned(&heic().of(&stored_card(value)), value).assert_is_card("a sidecar that repeats it");
        prepare_turned(&heic().of(&stored_card(6)), 6).assert_is_card("a sidecar that replaces it");
    }
}

/// A tiled 160 × 136 picture, of which the grid shows 150 × 131, with these boxes as its properties.
/// libheif's encoder writes no such file.
pub fn tiled(image: &RgbImage, transforms: &[Vec<u8>]) -> Vec<u8> {
    let tiles = [(0, 0), (80, 0), (0, 68), (80, 68)].map(|(x, y)| {
        let tile =
            encoded(image::imageops::crop_imm(image, x, y, 80, 68).to_image(), image::ImageFormat::Png);
        ffmpeg(
            &tile,
            "-i in -pix_fmt yuvj420p -c:v libx265 -x265-params log-level=none:info=0:qp=10 -tag:v hvc1 a.mp4",
        )
    });
    grid(&tiles, [80, 68], [150, 131], transforms)
}

/// The tiles are MP4 files of one frame each, in reading order.
fn grid(tiles: &[Vec<u8>], tile: [u16; 2], shown: [u16; 2], transforms: &[Vec<u8>]) -> Vec<u8> {
    let shorts = |values: &[u16]| Vec::from_iter(values.iter().flat_map(|value| value.to_be_bytes()));
    let (count, [columns, rows]) =
        (tiles.len() as u16 + 1, [0, 1].map(|axis| shown[axis].div_ceil(tile[axis]) as u8));
    let whole_box = |file: &[u8], kind: &[u8]| {
        let start = position(file, kind).unwrap() - 4;
        file[start..][..u32::from_be_bytes(*file[start..].first_chunk().unwrap()) as usize].to_vec()
    };
    let mut items = vec![[vec![0, 0, rows - 1, columns - 1], shorts(&shown)].concat()];
    items.extend(tiles.iter().map(|tile| whole_box(tile, b"mdat")[8..].to_vec()));
    let extent = |[width, height]: [u16; 2]| iso_box(b"ispe", &[&shorts(&[0, 0, 0, width, 0, height])]);
    let properties = [&[whole_box(&tiles[0], b"hvcC"), extent(tile), extent(shown)], transforms].concat();
    let mut links = [shorts(&[0, 0, 0, count, 1]), vec![1 + transforms.len() as u8, 3]].concat();
    links.extend((0x84..).take(transforms.len()));
    links.extend((2..=count).flat_map(|id| [shorts(&[id]), vec![2, 0x81, 2]].concat()));
    let names = (1..=count).map(|id| {
        iso_box(b"infe", &[&shorts(&[0x200, 0, id, 0]), if id == 1 { b"grid\0" } else { b"hvc1\0" }])
    });
    let names = names.collect::<Vec<_>>().concat();
    let head = |mut offset: u32| {
        let mut places = shorts(&[0, 0, 0x4400, count]);
        for (id, item) in (1..).zip(&items) {
            places.extend(
                [&shorts(&[id, 0, 1])[..], &offset.to_be_bytes(), &(item.len() as u32).to_be_bytes()]
                    .concat(),
            );
            offset += item.len() as u32;
        }
        let meta = [
            iso_box(b"hdlr", &[&[0; 8], b"pict", &[0; 13]]),
            iso_box(b"pitm", &[&[0, 0, 0, 0, 0, 1]]),
            iso_box(b"iinf", &[&shorts(&[0, 0, count]), &names]),
            iso_box(
                b"iref",
                &[
                    &[0; 4],
                    &iso_box(b"dimg", &[&shorts(&[1, count - 1]), &shorts(&Vec::from_iter(2..=count))]),
                ],
            ),
            iso_box(b"iprp", &[&iso_box(b"ipco", &[&properties.concat()]), &iso_box(b"ipma", &[&links])]),
            iso_box(b"iloc", &[&places]),
        ];
        [iso_box(b"ftyp", &[b"heic\0\0\0\0mif1heic"]), iso_box(b"meta", &[&[0; 4], &meta.concat()])].concat()
    };
    [head(head(0).len() as u32 + 8), iso_box(b"mdat", &[&items.concat()])].concat()
}

#[test]
fn thousands_of_tiles_are_read_and_only_their_pixels_are_limited() {
    let options = "-frames:v 1 -pix_fmt yuvj420p -c:v libx265 -x265-params log-level=none:info=0:qp=10 -tag:v hvc1 a.mp4";
    let colours = CARD.map(|colour| clip(RgbImage::from_pixel(64, 64, image::Rgb(colour)), options));
    let tiles = Vec::from_iter((0..40 * 30).map(|index| colours[index / 600 * 2 + index % 40 / 20].clone()));
    let photo = prepare(&grid(&tiles, [64, 64], [2560, 1920], &[]));
    assert_eq!(photo.info.size, Size { width: 2560, height: 1920 });
    assert_quarters(&photo.picture(), CARD, "1,200 tiles");

    let refusal = try_prepare(&grid(&tiles, [512, 512], [20480, 15360], &[]), &Default::default());
    assert!(refusal.err().unwrap().to_string().contains("20480 × 15360 pixels, more than the limit of 300"));
}

#[test]
fn tiles_are_joined_cropped_and_turned_as_libheif_does_it() {
    let image = quarters(Size { width: 160, height: 136 }, CARD);
    let turn = |quarters| iso_box(b"irot", &[&[quarters]]);
    let mirror = |axis| iso_box(b"imir", &[&[axis]]);
    let crop = iso_box(b"clap", &[&[100u32, 1, 91, 1, 0, 1, 0, 1].map(u32::to_be_bytes).concat()]);
    let plain = tiled(&image, &[]);
    assert_quarters(&prepare(&plain).picture(), CARD, "plain");
    for transforms in [
        vec![turn(1)],
        vec![turn(2)],
        vec![turn(3)],
        vec![mirror(0)],
        vec![mirror(1)],
        vec![turn(1), mirror(0)],
        vec![turn(3), mirror(1)],
        vec![mirror(0), turn(1)],
        vec![mirror(1), turn(1)],
        vec![crop, turn(3)],
    ] {
        let bytes = tiled(&image, &transforms);
        let context = HeifContext::read_from_bytes(&bytes).unwrap();
        let reference = LibHeif::new().decode(
            &context.primary_image_handle().unwrap(),
            ColorSpace::Rgb(RgbChroma::Rgb),
            None,
        );
        let reference = reference.unwrap();
        let plane = reference.planes().interleaved.unwrap();
        let size = Size { width: plane.width, height: plane.height };
        let rgb = plane
            .data
            .chunks(plane.stride)
            .flat_map(|row| &row[..size.width as usize * 3])
            .copied()
            .collect();

        let photo = prepare(&bytes);
        assert_eq!((photo.info.size, photo.picture().size), (size, size));
        let expected = quarters_of(&mekiki_domain::picture::Picture { size, rgb });
        assert_quarters(&photo.picture(), expected, &format!("{transforms:?}"));
    }
}

#[test]
fn avif_of_any_depth_and_matrix() {
    for options in [
        "-pix_fmt yuv420p -colorspace bt709",
        "-pix_fmt yuv420p10le -colorspace smpte170m -color_range pc",
        "-pix_fmt yuv444p12le -colorspace bt2020nc",
        "-pix_fmt gbrp -colorspace rgb",
    ] {
        let photo = prepare(&ffmpeg(
            &card_png(),
            &format!("-i in {options} -c:v libaom-av1 -cpu-used 8 -crf 4 a.avif"),
        ));
        photo.assert_is_card(options);
        assert_eq!(photo.info.mime_type, "image/avif");
    }
}

#[test]
fn avif_transparency_lies_on_white() {
    let options =
        "-filter_complex [0]format=yuv420p[a];[0]format=gray,lut=y=0[b] -map [a] -map [b] -cpu-used 8";
    let photo = prepare(&ffmpeg(&card_png(), &format!("-i in {options} a.avif")));
    assert_quarters(&photo.picture(), [[255; 3]; 4], "clear");
}

#[test]
fn metadata_comes_from_exif_and_xmp() {
    let exif = Some(tiff::tiff(tiff::turned_and_dated()));
    let photo = prepare(&Heic { exif, ..Default::default() }.of(&card()));
    assert_eq!(photo.captured(), ("2023-05-03T14:52:07+09:00".into(), Source::Exif));
    photo.assert_is_card("an EXIF orientation alone");

    let xmp = Some(xmp(r#"ps:DateCreated="2023-05-03T14:52:07">"#));
    assert_eq!(prepare(&Heic { xmp, ..Default::default() }.of(&card())).captured().1, Source::Xmp);
}
