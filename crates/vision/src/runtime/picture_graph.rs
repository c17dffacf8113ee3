//! Feeds pictures to a graph in the layout, type and batch size that it declares.

use std::borrow::Cow;

use mekiki_domain::picture::Picture;

use super::Session;
use super::tensor::{Element, Port, Shape, Tensor, Values};
use crate::VisionError;
use crate::pixels::{Encoding, Planes};
use crate::settings::{Constant, Layout, Wiring};

/// One picture's share of each output that is read.
pub(crate) type Outputs = Vec<Vec<f32>>;

pub(crate) struct PictureGraph {
    session: Box<dyn Session>,
    input: Port,
    pub element: Element,
    layout: Layout,
    batch: Option<usize>,
    constants: Vec<(String, Tensor<'static>)>,
    outputs: Vec<String>,
}

impl PictureGraph {
    /// It reads the output that `wiring` names, or else those at `positions`.
    pub fn new(session: Box<dyn Session>, wiring: &Wiring, positions: &[usize]) -> Result<Self, String> {
        let others = session.inputs().iter().filter(|port| !wiring.inputs.contains_key(&port.name));
        let input = match &wiring.input {
            Some(name) => named(session.inputs(), "input", name)?,
            None => {
                let first = others.clone().find(|port| port.shape.len() == 4).or(others.clone().next());
                first.ok_or("it has no input for the picture")?
            }
        };
        let constant = |(name, value): (&String, _)| {
            Ok((name.clone(), tensor_of(value, named(session.inputs(), "input", name)?)?))
        };
        let at = |&position: &usize| {
            let count = session.outputs().len();
            let missing = || format!("expected at least {} outputs, found {count}", position + 1);
            session.outputs().get(position).map(|port| port.name.clone()).ok_or_else(missing)
        };
        Ok(Self {
            element: element_of(input)?,
            input: input.clone(),
            layout: wiring.layout,
            batch: input.shape.first().copied().flatten().filter(|&size| size > 0),
            constants: wiring.inputs.iter().map(constant).collect::<Result<_, String>>()?,
            outputs: match &wiring.output {
                Some(name) => vec![named(session.outputs(), "output", name)?.name.clone()],
                None => positions.iter().map(at).collect::<Result<_, _>>()?,
            },
            session,
        })
    }

    /// A converted graph has only the outputs that are read.
    pub fn with_all_outputs(session: Box<dyn Session>, wiring: &Wiring) -> Result<Self, String> {
        let positions = Vec::from_iter(0..session.outputs().len());
        Self::new(session, wiring, &positions)
    }

    /// Explains a failed run that lacked an input. Only a run shows that, since exports may list inputs that they never read.
    pub fn missing_input(&self, error: &str) -> Option<String> {
        let missing = error.split_once("Missing Input: ")?.1.trim();
        let Port { name, shape, .. } = self.session.inputs().iter().find(|port| port.name == missing)?;
        Some(format!("its input {name}, of shape {}, needs a value in `inputs`", Shape(shape)))
    }

    /// Its height and width, where it declares both.
    pub fn fixed_size(&self) -> Option<[usize; 2]> {
        match (self.layout, &self.input.shape[..]) {
            (Layout::Nchw, &[_, _, height, width]) | (Layout::Nhwc, &[_, height, width, _]) => {
                Some([height?, width?])
            }
            _ => None,
        }
    }

    pub fn fixed_batch(&self) -> Option<usize> {
        self.batch
    }

    /// Fills every batch up to this size, unless the graph declares its own.
    pub fn fix_batch(&mut self, size: usize) {
        self.batch.get_or_insert(size);
    }

    /// Whether it declares an input that pictures of this shape fit. A graph need not declare any.
    pub fn check_input(&self, picture: [usize; 3]) -> Result<(), String> {
        let mut expected = self.tensor_shape(0, picture).map(Some);
        expected[0] = None;
        let fits = |(expected, found): (&Option<usize>, &Option<usize>)| {
            expected.zip(*found).is_none_or(|(expected, found)| expected == found)
        };
        let Port { name, shape, .. } = &self.input;
        match shape.is_empty() || (shape.len() == 4 && expected.iter().zip(shape).all(fits)) {
            true => Ok(()),
            false => Err(format!(
                "expected an input of shape {}, found {name} of {}",
                Shape(&expected),
                Shape(shape)
            )),
        }
    }

    /// Runs pictures of one size together. There may be no more than a fixed batch holds.
    pub fn run_pictures(&self, batch: &[&Picture], encoding: Encoding) -> Result<Vec<Outputs>, VisionError> {
        if (self.element, self.layout, encoding) != (Element::Uint8, Layout::Nhwc, Encoding::RGB_BYTES) {
            let planes = Vec::from_iter(batch.iter().map(|picture| encoding.planes(picture)));
            return self.run(&Vec::from_iter(&planes));
        }
        let bytes = self.joined(batch.iter().map(|picture| Cow::from(&picture.rgb)).collect());
        let shape = [3, batch[0].size.height as usize, batch[0].size.width as usize];
        self.split(self.run_tensor(batch.len(), shape, Values::Uint8(bytes))?, batch.len())
    }

    pub fn run(&self, batch: &[&Planes]) -> Result<Vec<Outputs>, VisionError> {
        self.split(self.run_planes(batch)?, batch.len())
    }

    /// The outputs as the graph gives them.
    pub fn run_blank(&self, shape: [usize; 3]) -> Result<Vec<Tensor<'static>>, VisionError> {
        self.run_planes(&[&Planes { shape, values: vec![0.0; shape.iter().product()] }])
    }

    fn run_planes(&self, batch: &[&Planes]) -> Result<Vec<Tensor<'static>>, VisionError> {
        let floats = self.joined(batch.iter().map(|planes| self.laid_out(planes)).collect());
        let values = match self.element {
            Element::Float32 => Values::Float32(floats),
            element => element.values(floats.iter().map(|&value| value.into())),
        };
        self.run_tensor(batch.len(), batch[0].shape, values)
    }

    fn run_tensor(
        &self,
        count: usize,
        shape: [usize; 3],
        values: Values,
    ) -> Result<Vec<Tensor<'static>>, VisionError> {
        let picture = Tensor { shape: self.tensor_shape(self.batch.unwrap_or(count), shape).into(), values };
        let constants = self.constants.iter().map(|(name, tensor)| (name.as_str(), tensor));
        let inputs = Vec::from_iter(constants.chain([(self.input.name.as_str(), &picture)]));
        let outputs = Vec::from_iter(self.outputs.iter().map(String::as_str));
        self.session.run(&inputs, &outputs).map_err(VisionError::of_run)
    }

    /// The last picture is repeated to fill a fixed batch.
    fn joined<'a, T: Clone>(&self, mut pictures: Vec<Cow<'a, [T]>>) -> Cow<'a, [T]> {
        let last = pictures.len() - 1;
        match self.batch.unwrap_or(pictures.len()) {
            1 => pictures.swap_remove(0),
            count => Vec::from_iter((0..count).map(|index| &*pictures[index.min(last)])).concat().into(),
        }
    }

    fn split(&self, outputs: Vec<Tensor>, pictures: usize) -> Result<Vec<Outputs>, VisionError> {
        let (count, mut results) = (self.batch.unwrap_or(pictures), vec![Outputs::new(); pictures]);
        for Tensor { shape, values } in outputs {
            let values = values.into_floats();
            // An export for one picture may leave out the batch dimension.
            if values.is_empty() || (count > 1 && shape.first() != Some(&count)) {
                let reason = format!("expected an output for {count} pictures, found the shape {shape:?}");
                return Err(VisionError::DeviceFault(reason));
            } else if count == 1 {
                results[0].push(values);
            } else {
                let shares = values.chunks(values.len() / count);
                results.iter_mut().zip(shares).for_each(|(result, share)| result.push(share.to_vec()));
            }
        }
        Ok(results)
    }

    fn tensor_shape(&self, count: usize, [channels, height, width]: [usize; 3]) -> [usize; 4] {
        match self.layout {
            Layout::Nchw => [count, channels, height, width],
            Layout::Nhwc => [count, height, width, channels],
        }
    }

    fn laid_out<'a>(
        &self,
        Planes { shape: [channels, height, width], values }: &'a Planes,
    ) -> Cow<'a, [f32]> {
        let area = height * width;
        match self.layout {
            Layout::Nchw => values.into(),
            Layout::Nhwc => {
                (0..values.len()).map(|at| values[at % channels * area + at / channels]).collect()
            }
        }
    }
}

fn named<'a>(ports: &'a [Port], what: &str, name: &str) -> Result<&'a Port, String> {
    ports.iter().find(|port| port.name == name).ok_or_else(|| {
        let names = Vec::from_iter(ports.iter().map(|port| port.name.as_str()));
        format!("it has no {what} {name}; it has {}", names.join(", "))
    })
}

fn element_of(port: &Port) -> Result<Element, String> {
    port.element.ok_or_else(|| format!("its input {} is no tensor of numbers", port.name))
}

/// One number fills an input of any shape.
fn tensor_of(constant: &Constant, port: &Port) -> Result<Tensor<'static>, String> {
    let (mut shape, mut level) = (Vec::new(), constant);
    while let Constant::List(items) = level {
        shape.push(items.len());
        let Some(first) = items.first() else { break };
        level = first;
    }
    let numbers = flatten(constant);
    if shape.is_empty() {
        shape = port.shape.iter().map(|length| length.unwrap_or(1)).collect();
    } else if numbers.len() != shape.iter().product::<usize>() {
        return Err(format!("the lists given for its input {} differ in length", port.name));
    }
    let values = element_of(port)?.values(numbers.into_iter().cycle().take(shape.iter().product()));
    Ok(Tensor { shape, values })
}

fn flatten(constant: &Constant) -> Vec<f64> {
    match constant {
        Constant::Flag(flag) => vec![f64::from(*flag)],
        Constant::Number(number) => vec![*number],
        Constant::List(items) => items.iter().flat_map(flatten).collect(),
    }
}
