//! What families call the built-in scene labels.

use std::collections::HashMap;
use std::sync::LazyLock;

use crate::spelling::key;

/// Each label, the words that the model gets for it, and its other names. Hiragana stand for katakana too.
#[rustfmt::skip]
const NAMES: &[(&str, &str, &str)] = &[
    ("animals", "animals", "animal zoo 動物 どうぶつ 動物園 どうぶつえん"),
    ("baby", "a baby", "babies 赤ちゃん あかちゃん 赤ん坊 あかんぼう ベビー"),
    ("bath", "a bath", "bathtime お風呂 風呂 おふろ ふろ 入浴 沐浴 もくよく"),
    ("beach", "a beach", "beaches seaside 海 うみ ビーチ 海辺 うみべ 砂浜 すなはま 海水浴 かいすいよく"),
    ("birthday", "a birthday party", "birthdays birthdayparty 誕生日 お誕生日 たんじょうび おたんじょうび 誕生会 お誕生日会 バースデー"),
    ("boats", "a boat", "boat 船 ふね おふね ボート"),
    ("camping", "camping", "キャンプ"),
    ("cars and motorbikes", "a car", "carsmotorbikes 車 くるま 自動車 じどうしゃ"),
    ("cherry blossom", "cherry blossoms", "cherryblossoms sakura hanami 桜 さくら 花見 お花見 はなみ おはなみ"),
    ("christmas", "christmas", "xmas クリスマス"),
    ("cycling", "riding a bicycle", "自転車 じてんしゃ サイクリング"),
    ("document", "a printed document", "documents 書類 しょるい 文書 プリント"),
    ("festivals", "a festival", "festival 祭り お祭り 祭 まつり おまつり 夏祭り なつまつり"),
    ("fireworks", "fireworks", "firework 花火 はなび 花火大会"),
    ("first steps", "a baby learning to walk", "あんよ よちよち歩き よちよちあるき はじめての一歩"),
    ("flowers", "flowers", "flower 花 お花 はな おはな"),
    ("graduation", "a graduation ceremony", "卒業 卒業式 そつぎょう そつぎょうしき 卒園 卒園式 そつえん そつえんしき"),
    ("halloween", "halloween", "ハロウィン ハロウィーン"),
    ("kitchen", "a kitchen", "台所 だいどころ キッチン"),
    ("mealtime", "eating a meal", "meal meals ご飯 御飯 ごはん 食事 お食事 しょくじ"),
    ("music", "playing music", "音楽 おんがく 演奏 えんそう 楽器 がっき"),
    ("nature", "nature", "自然 しぜん"),
    ("pets", "a pet", "pet ペット"),
    ("playground", "a playground", "playgrounds 公園 こうえん 遊び場 あそびば 遊具 ゆうぐ"),
    ("receipt", "a receipt", "receipts レシート 領収書 りょうしゅうしょ"),
    ("school events", "a school event", "schoolevent sportsday 学校行事 運動会 うんどうかい 発表会 はっぴょうかい 入学式 にゅうがくしき"),
    ("screenshot", "a screenshot", "screenshots スクリーンショット スクショ"),
    ("sightseeing", "sightseeing", "観光 かんこう"),
    ("sleeping", "sleeping", "asleep sleep nap 寝顔 ねがお 昼寝 お昼寝 ひるね おひるね ねんね"),
    ("snow", "snow", "雪 ゆき 雪遊び ゆきあそび"),
    ("sports", "playing sports", "sport スポーツ 運動 うんどう"),
    ("swimming", "swimming", "pool swimmingpool プール 水泳 すいえい 水遊び みずあそび スイミング"),
    ("toys", "toys", "toy おもちゃ 玩具"),
    ("trains", "a train", "train 電車 でんしゃ 列車 れっしゃ 汽車 きしゃ"),
];

/// The label that `text` names, and its words for the model.
pub(super) fn find(text: &str, own_labels: &[String]) -> Option<(String, String)> {
    static BY_KEY: LazyLock<HashMap<String, (&str, &str)>> = LazyLock::new(|| {
        let keys = |&(label, words, others): &(_, _, &'static str)| {
            others.split(' ').chain([label]).map(move |name| (key(name), (label, words)))
        };
        NAMES.iter().flat_map(keys).collect()
    });
    let wanted = key(text);
    let built_in = BY_KEY.get(&wanted);
    let own =
        || own_labels.iter().find(|label| key(label) == wanted).map(|label| (label.clone(), text.to_owned()));
    built_in.map(|(label, words)| (label.to_string(), words.to_string())).or_else(own)
}
