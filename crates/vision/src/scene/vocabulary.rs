//! Turns a text into the rows of SigLIP 2's token table.

use mekiki_domain::pipeline::ModelFile;
use mekiki_domain::spelling::Script;
use tokenizers::{EncodeOptions, Tokenizer};

use crate::convert::Result;
use crate::convert::siglip::{TEXT_TOKENS, TOKEN_TABLE, WIDTH};
use crate::convert::weights::Weights;
use crate::runtime::{Tensor, Values};
use crate::{ModelFolders, VisionError};

const PADDING_TOKEN: u32 = 0;
const END_TOKEN: u32 = 1;

/// Two rows in five were never or hardly trained, and so mean nothing, such as that of 誕生日. Most of them still have
/// the length of 1 that they started with. A trained row has about 12 to 18.
const SHORTEST_TRAINED_ROW: f32 = 5.0;
/// Of a word. So one long, rare word does not outweigh a sentence of common ones.
const MOST_LETTERS_COUNTED: usize = 7;

pub(crate) struct Vocabulary {
    tokenizer: Tokenizer,
    /// The table is half of the file, and a text needs only its own rows.
    weights: Weights,
}

impl Vocabulary {
    pub fn open(
        folders: &ModelFolders,
        file: &ModelFile,
        tokenizer: &ModelFile,
    ) -> std::result::Result<Self, VisionError> {
        Ok(Self {
            tokenizer: tokenizers::from_file(folders.path(tokenizer)?)
                .map_err(|error| VisionError::unusable(&tokenizer.file, error))?,
            weights: Weights::open(&folders.path(file)?)
                .map_err(|error| VisionError::unusable(&file.file, error))?,
        })
    }

    pub fn input(&self, text: &str) -> Result<Tensor<'static>> {
        let rows = self.tokens(text)?.into_iter().map(|token| self.row(token)).collect::<Result<Vec<_>>>()?;
        Ok(Tensor { shape: vec![1, TEXT_TOKENS, WIDTH], values: Values::Float32(rows.concat().into()) })
    }

    /// As in its training: lower case, and of one length. A longer text is cut.
    pub fn tokens(&self, text: &str) -> Result<Vec<u32>> {
        let plain = Vec::from_iter(text.split_whitespace()).join(" ").to_lowercase();
        let encoded = self.tokenizer.encode(plain.as_str(), &EncodeOptions::default()).wait();
        let encoded = encoded.map_err(|_| "the text cannot be split into tokens")?;
        let given = encoded.iter().flat_map(|encoding| encoding.ids()).copied();
        let mut tokens = Vec::new();
        for token in given.filter(|token| ![PADDING_TOKEN, END_TOKEN].contains(token)).take(TEXT_TOKENS) {
            match self.is_trained(token)? {
                true => tokens.push(token),
                false => {
                    tokens.extend(self.trained_parts(&self.tokenizer.id_to_token(token).unwrap_or_default())?)
                }
            }
        }
        tokens.truncate(TEXT_TOKENS - 1);
        tokens.push(END_TOKEN);
        tokens.resize(TEXT_TOKENS, PADDING_TOKEN);
        Ok(tokens)
    }

    /// Whether words with a token of their own have half of the letters. Nobody makes up kanji, so those count too.
    pub fn is_familiar(&self, text: &str) -> Result<bool> {
        let (text, mut balance) = (text.to_lowercase(), 0);
        for word in text.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty()) {
            // Such a token begins with the space before it.
            let spellings =
                [format!("▁{word}")].into_iter().chain((!word.is_ascii()).then(|| word.to_owned()));
            let mut is_known = word.chars().any(|letter| Script::of(letter) == Some(Script::Kanji));
            for token in spellings.filter_map(|spelling| self.tokenizer.token_to_id(&spelling)) {
                is_known |= self.is_trained(token)?;
            }
            balance +=
                word.chars().count().min(MOST_LETTERS_COUNTED) as isize * if is_known { 1 } else { -1 };
        }
        Ok(balance >= 0)
    }

    /// The fewest trained tokens that spell an untrained one, the longer ones first. They leave out as few characters as they can.
    fn trained_parts(&self, spelling: &str) -> Result<Vec<u32>> {
        // Such a token stands for one byte of a rare character.
        if spelling.starts_with("<0x") {
            return Ok(Vec::new());
        }
        let ends = Vec::from_iter(spelling.char_indices().map(|(start, _)| start).chain([spelling.len()]));
        // For the text up to each end: how many characters are left out, and the tokens.
        let mut best = vec![(0, Vec::new())];
        for end in 1..ends.len() {
            let mut choice = (best[end - 1].0 + 1, best[end - 1].1.clone());
            for (start, (left_out, before)) in best.iter().enumerate() {
                if (*left_out, before.len() + 1) <= (choice.0, choice.1.len())
                    && let Some(token) = self.tokenizer.token_to_id(&spelling[ends[start]..ends[end]])
                    && self.is_trained(token)?
                {
                    choice = (*left_out, [&before[..], &[token]].concat());
                }
            }
            best.push(choice);
        }
        Ok(best.swap_remove(ends.len() - 1).1)
    }

    fn is_trained(&self, token: u32) -> Result<bool> {
        Ok(self.row(token)?.iter().map(|value| value * value).sum::<f32>().sqrt() >= SHORTEST_TRAINED_ROW)
    }

    fn row(&self, token: u32) -> Result<Vec<f32>> {
        self.weights.part(TOKEN_TABLE, token as usize * WIDTH..(token as usize + 1) * WIDTH)
    }
}
