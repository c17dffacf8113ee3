use mekiki_domain::findings::{similarity, unit_vector};

use super::*;
use crate::convert::siglip::{SIDE, TEXT_TOKENS};
use crate::embed_text;
use crate::pixels::{Planes, distance, resized};
use crate::scene::siglip::{INPUT_SIZE, PICTURES, role};
use crate::scene::vocabulary::Vocabulary;
use crate::scene::words::TEXT;

const SWING: &str = "a girl on a swing";
const SWING_TOKENS: [u32; 6] = [235250, 4602, 611, 476, 21281, 1];

static VOCABULARY: LazyLock<Vocabulary> = LazyLock::new(|| {
    let SceneSettings { classifier, tokenizer, .. } = &standard().siglip;
    Vocabulary::open(&folders(), classifier, tokenizer.as_ref().unwrap()).unwrap()
});

fn tower(role: &Role, numbers: Numbers) -> Vec<u8> {
    converted(&standard().siglip.classifier, role, numbers)
}

/// The reference is from the same NumPy program as the next test's. Merging must not mix the pictures of a batch.
#[test]
fn merged_tokens_in_16_bits_match_their_reference_and_their_integers_are_close() {
    let halves = open(&tower(&role(&standard().fast_siglip), Numbers::Halves));
    let batch = halves.run(&[&pattern(), &cat()]).unwrap();
    assert!(
        distance(*batch[0][0].first_chunk().unwrap(), [0.0196, -0.0433, -0.0555, -0.09]) < 0.02,
        "{:?}",
        &batch[0][0][..4]
    );
    let [in_batch, alone] =
        [batch[1][0].clone(), halves.run(&[&cat()]).unwrap().remove(0).remove(0)].map(unit_vector);
    assert!(similarity(&in_batch, &alone) > 0.9999);
    let (_, integers) = scene_of(&standard().fast_siglip, &photo(sample("cat"))).unwrap();
    assert!(similarity(&alone, &integers) > 0.97);
}

fn pattern() -> Planes {
    let values = (0..3 * SIDE * SIDE).map(|index| (index * 7 % 251) as f32 / 125.0 - 1.0).collect();
    Planes { shape: [3, SIDE, SIDE], values }
}

fn cat() -> Planes {
    PICTURES.encoding.planes(&resized(&sample("cat"), INPUT_SIZE))
}

/// The references are the first values of the embedding, from a plain NumPy reading of the architecture in floats.
#[test]
fn the_picture_tower_matches_its_reference_and_its_integers_are_close() {
    let batch = open(&tower(&PICTURES, Numbers::Floats)).run(&[&pattern(), &cat()]).unwrap();
    assert!(
        distance(*batch[0][0].first_chunk().unwrap(), [0.0137, 0.0009, -0.055, -0.1144]) < 2e-3,
        "{:?}",
        &batch[0][0][..4]
    );
    let (_, integers) = scene_of(&standard().siglip, &photo(sample("cat"))).unwrap();
    assert!(similarity(&unit_vector(batch[1][0].clone()), &integers) > 0.98);
}

#[test]
fn the_text_tower_matches_its_reference_and_its_integers_are_close() {
    let session =
        Runtime::start(Device::OnnxRuntime).unwrap().onnx.open(&tower(&TEXT, Numbers::Floats)).unwrap();
    let in_floats = |text| session.run_plain(&VOCABULARY.input(text).unwrap()).unwrap();
    let exact = in_floats(SWING);
    assert!(
        distance(*exact.first_chunk().unwrap(), [0.1696, 0.4302, 0.1287, -0.3226]) < 2e-3,
        "{:?}",
        &exact[..4]
    );
    // The last three are in languages that the ranges were not measured on.
    for text in [SWING, "海", "Kinder spielen im Schnee", "생일 케이크", "طفل يلعب في الحديقة"]
    {
        let cosine = similarity(
            &unit_vector(in_floats(text)),
            &embed_text(&folders(), &standard().siglip, text).unwrap(),
        );
        assert!(cosine > 0.995, "{text}: {cosine}");
    }
}

/// The references are those of the Python package `tokenizers` 0.22.
#[test]
fn texts_get_the_tokens_of_the_reference() {
    for (text, tokens) in [
        (" A girl\u{3000}on a  SWING\n", &SWING_TOKENS[..]),
        // Its 76561, に乗, is untrained and split in two. Its 241811, the cake, is left out.
        ("ブランコに乗る女の子", &[132086, 235645, 235400, 237303, 235423, 109464, 1]),
        ("crème brûlée 🎂", &[208486, 83544, 42829, 235248, 1]),
    ] {
        let found = VOCABULARY.tokens(text).unwrap();
        assert_eq!(
            (&found[..tokens.len()], &found[tokens.len()..]),
            (tokens, &[0; TEXT_TOKENS][tokens.len()..]),
            "{text}"
        );
    }
    assert_eq!(VOCABULARY.tokens(&"cat ".repeat(100)).unwrap()[TEXT_TOKENS - 1..], [1]);
}

#[test]
fn a_token_that_was_never_trained_is_split_into_trained_ones_or_left_out() {
    let tokens =
        |text| Vec::from_iter(VOCABULARY.tokens(text).unwrap().into_iter().take_while(|&token| token > 1));
    for (text, parts) in [("お風呂", &["お", "風呂"][..]), ("誕生日", &["誕生", "日"]), ("cat!", &["cat"])]
    {
        assert_eq!(tokens(text), Vec::from_iter(parts.iter().flat_map(|part| tokens(part))), "{text}");
        assert_eq!(tokens(text).len(), parts.len());
    }
    let embedded = |text| embed_text(&folders(), &standard().siglip, text).unwrap();
    let [bath, birthday] = ["a bath", "a birthday"].map(embedded);
    for (text, meaning, other) in [("お風呂", &bath, &birthday), ("誕生日", &birthday, &bath)] {
        assert!(similarity(&embedded(text), meaning) > similarity(&embedded(text), other) + 0.05, "{text}");
    }
}

#[test]
fn of_a_videos_frames_only_those_that_differ_are_embedded() {
    let settings = &standard().siglip;
    let names = ["cat", "cat", "rocket", "rocket", "rocket", "coffee", "cat"];
    let mut glances = names.map(|name| ENGINE.scene(settings, &photo(sample(name))).unwrap());
    ENGINE.finish_scene(settings, &mut glances).unwrap();
    let embedded = names.iter().zip(&glances).filter(|(_, glance)| glance.embedding.is_some());
    assert_eq!(Vec::from_iter(embedded.map(|(name, _)| *name)), ["rocket", "coffee", "cat"]);
}

#[test]
fn nonsense_means_nothing_and_rare_words_need_a_closer_match() {
    let least = |text| {
        let words = crate::read_words(&folders(), &standard().siglip, text).unwrap();
        words.map(|words| words.thresholds.least_similarity > standard().siglip.search.least_similarity)
    };
    assert_eq!(["asdfgh", "aaaaaa", "Wexcombe", "IMG_2439", "ふがふが", "🎂"].map(least), [None; 6]);
    assert_eq!(["dog", "a cat", "犬", "a skateboarder in a park"].map(least), [Some(false); 4]);
    assert_eq!(["skateboarder", "ブランコ"].map(least), [Some(true); 2]);
}
