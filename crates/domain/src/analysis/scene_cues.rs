//! What speaks for each scene label. The weights were set on 163 model-labelled photos.

use std::ops::RangeInclusive;

pub(super) struct Cues {
    pub label: &'static str,
    /// ImageNet classes, by index.
    classes: &'static [u16],
    class_runs: &'static [RangeInclusive<u16>],
    /// How far one of those classes alone shows the scene.
    pub class_weight: f32,
    /// COCO subjects, each with how far it alone shows the scene.
    pub subjects: &'static [(&'static str, f32)],
    /// Subjects that fill a smaller share of the frame are only passing by.
    pub least_area: f32,
}

const PROOF: f32 = 0.9;
const SIGN: f32 = 0.7;
/// The detector sees pets and vehicles where there are none, so alone it must be very sure.
const LOOKALIKE: f32 = 0.6;
/// Never enough alone. Most classes get no more, because ImageNet has no class for a person and
/// the classifier answers a family photo with whatever comes nearest.
const CLUE: f32 = 0.5;
const HINT: f32 = 0.3;

const NONE: Cues =
    Cues { label: "", classes: &[], class_runs: &[], class_weight: CLUE, subjects: &[], least_area: 0.0 };

pub(super) const CUES: &[Cues] = &[
    // Birds, reptiles and sea mammals; wild dogs; big cats and bears; hoofed animals to pandas.
    Cues {
        label: "animals",
        class_runs: &[7..=24, 30..=50, 80..=100, 127..=150, 269..=280, 286..=299, 339..=388],
        subjects: &[
            ("horse", CLUE),
            ("sheep", CLUE),
            ("cow", CLUE),
            ("elephant", CLUE),
            ("zebra", CLUE),
            ("giraffe", CLUE),
        ],
        least_area: 0.01,
        ..NONE
    },
    // Bassinet, bib, cradle, crib, diaper, bottle teat.
    Cues { label: "baby", classes: &[431, 443, 516, 520, 529, 680], ..NONE },
    // Bathtub, tub. A flag or a drape passes for a shower curtain.
    Cues { label: "bath", class_weight: SIGN, classes: &[435, 876], ..NONE },
    // Breakwater, promontory, sandbar, seashore.
    Cues {
        label: "beach",
        class_weight: SIGN,
        classes: &[460, 976, 977, 978],
        subjects: &[("surfboard", PROOF)],
        ..NONE
    },
    // Candle.
    Cues { label: "birthday", classes: &[470], subjects: &[("cake", SIGN)], ..NONE },
    // Canoe, catamaran, gondola, lifeboat, liner, paddle, schooner, speedboat, trimaran, yawl.
    Cues {
        label: "boats",
        classes: &[472, 484, 576, 625, 628, 693, 780, 814, 871, 914],
        subjects: &[("boat", LOOKALIKE)],
        least_area: 0.02,
        ..NONE
    },
    // Tent, camper, sleeping bag.
    Cues { label: "camping", class_weight: SIGN, classes: &[672, 757, 797], ..NONE },
    // Estate car, convertible, jeep, minibus, minivan, moped, scooter, pickup, racer, sports car.
    Cues {
        label: "cars and motorbikes",
        classes: &[436, 511, 609, 654, 656, 665, 670, 717, 751, 817],
        subjects: &[("car", LOOKALIKE), ("truck", LOOKALIKE), ("motorcycle", LOOKALIKE)],
        least_area: 0.1,
        ..NONE
    },
    // Christmas stocking.
    Cues { label: "christmas", class_weight: SIGN, classes: &[496], ..NONE },
    // Tandem, mountain bike, tricycle.
    Cues {
        label: "cycling",
        classes: &[444, 671, 870],
        subjects: &[("bicycle", LOOKALIKE)],
        least_area: 0.01,
        ..NONE
    },
    // Binder, envelope, ruler, web site, crossword, book jacket, menu: what the classifier calls a printed page.
    Cues { label: "document", class_weight: SIGN, classes: &[446, 549, 769, 916, 918, 921, 922], ..NONE },
    // Rapeseed, daisy, lady's slipper.
    Cues { label: "flowers", class_weight: SIGN, classes: &[984, 985, 986], ..NONE },
    // Academic gown, mortarboard.
    Cues { label: "graduation", classes: &[400, 667], ..NONE },
    // Jack-o'-lantern.
    Cues { label: "halloween", class_weight: SIGN, classes: &[607], ..NONE },
    // Dishwasher, Dutch oven, frying pan, microwave, refrigerator, spatula, stove, toaster, wok.
    Cues {
        label: "kitchen",
        class_weight: SIGN,
        classes: &[534, 544, 567, 651, 760, 813, 827, 859, 909],
        subjects: &[("oven", PROOF), ("microwave", PROOF), ("refrigerator", PROOF), ("sink", HINT)],
        ..NONE
    },
    // Restaurant, soup bowl; plate to mashed potato; carbonara; meat loaf to eggnog.
    Cues {
        label: "mealtime",
        classes: &[762, 809, 959],
        class_runs: &[923..=935, 962..=969],
        subjects: &[
            ("pizza", PROOF),
            ("sandwich", SIGN),
            ("hot dog", SIGN),
            ("donut", SIGN),
            ("broccoli", SIGN),
            ("banana", SIGN),
            ("dining table", CLUE),
            ("fork", SIGN),
            ("spoon", HINT),
            ("bowl", HINT),
            ("cup", HINT),
            ("wine glass", HINT),
        ],
        ..NONE
    },
    // Accordion, guitars, banjo, cello, drum, flute, piano, saxophone, trombone, upright, violin.
    Cues { label: "music", classes: &[401, 402, 546, 420, 486, 541, 558, 579, 776, 875, 881, 889], ..NONE },
    // Alp, cliff, geyser, lakeside, valley, volcano.
    Cues { label: "nature", class_weight: SIGN, classes: &[970, 972, 974, 975, 979, 980], ..NONE },
    // Angora rabbit, hamster, guinea pig; dogs; cats.
    Cues {
        label: "pets",
        classes: &[332, 333, 338],
        class_runs: &[151..=268, 281..=285],
        subjects: &[("dog", LOOKALIKE), ("cat", LOOKALIKE)],
        ..NONE
    },
    // Carousel, swing.
    Cues { label: "playground", class_weight: SIGN, classes: &[476, 843], ..NONE },
    // Bell tower, castle, church, dome, fountain, monastery, mosque, obelisk, palace, stupa, arch.
    Cues { label: "sightseeing", classes: &[442, 483, 497, 538, 562, 663, 668, 682, 698, 832, 873], ..NONE },
    // Bobsled, dogsled, ski, snowmobile, snowplough.
    Cues {
        label: "snow",
        classes: &[450, 537, 795, 802, 803],
        subjects: &[("skis", PROOF), ("snowboard", SIGN)],
        ..NONE
    },
    // Beam, baseball, basketball, helmet, bars, puck, racket, rugby, scoreboard, soccer, tennis,
    // volleyball, ballplayer.
    Cues {
        label: "sports",
        classes: &[416, 429, 430, 560, 702, 746, 752, 768, 781, 805, 852, 890, 981],
        subjects: &[
            ("tennis racket", PROOF),
            ("baseball bat", PROOF),
            ("baseball glove", PROOF),
            ("skateboard", PROOF),
            ("sports ball", SIGN),
            ("frisbee", SIGN),
        ],
        ..NONE
    },
    // Bathing cap, snorkel, swimming trunks, scuba diver.
    Cues { label: "swimming", classes: &[433, 801, 842, 983], ..NONE },
    // Jigsaw puzzle, teddy, toyshop.
    Cues {
        label: "toys",
        classes: &[611, 850, 865],
        subjects: &[("teddy bear", PROOF)],
        least_area: 0.01,
        ..NONE
    },
    // Bullet train, electric locomotive, freight car, carriage, steam locomotive, tram.
    Cues {
        label: "trains",
        classes: &[466, 547, 565, 705, 820, 829],
        subjects: &[("train", LOOKALIKE)],
        least_area: 0.05,
        ..NONE
    },
];

impl Cues {
    pub fn has_class(&self, class: u16) -> bool {
        self.classes.contains(&class) || self.class_runs.iter().any(|run| run.contains(&class))
    }
}

/// Whether ImageNet's classes and COCO's subjects can give this label.
pub fn has_cues(label: &str) -> bool {
    CUES.iter().any(|cues| cues.label == label)
}
