//! Damages compiled classes at random. Whatever the verdict, nothing may panic, and what verifies must translate.

use std::fs;

use byval::classfile::{CONSTRUCTOR, ClassFile, FieldType, MemberRef, MethodDescriptor, MethodInfo, OBJECT};
use byval::code::{Failure, Hierarchy, Liveness, Resolver, translate, verify};
use byval::layout::{ClassWord, Form, Signature, ValueLayout};
use proptest::prelude::{Rng, RngExt};
use proptest::test_runner::{RngAlgorithm, TestRng};

use crate::Classes;

/// Set it higher to fuzz for longer.
const MUTANTS_VARIABLE: &str = "BYVAL_MUTANTS";
const MUTANTS: usize = 40_000;

/// A world in which every class extends every other, so that mutants get as far as they can.
struct World(Vec<&'static ValueLayout>);

impl World {
    fn learn(&mut self, class: &ClassFile<'static>) -> Option<&'static ValueLayout> {
        let fields = class.fields.iter().filter(|field| !field.is_static());
        let fields = fields.map(|field| {
            Some((field.name, field.descriptor, self.form(FieldType::parse(field.descriptor).ok()?, field.flat)?))
        });
        let layout = ValueLayout::new(class.name, ClassWord(0), false, fields.collect::<Option<Vec<_>>>()?).ok()?;
        self.0.insert(0, Box::leak(Box::new(layout)));
        Some(self.0[0])
    }

    fn form(&mut self, declared: FieldType<'static>, is_flat: bool) -> Option<Form> {
        if is_flat {
            self.value_layout(declared.class_name()?).ok().map(Form::Flat)
        } else {
            Some(Form::Scalar(declared.into()))
        }
    }

    fn signature(&mut self, class: &ClassFile<'static>, method: &MethodInfo<'static>) -> Option<Signature> {
        let descriptor = MethodDescriptor::parse(method.descriptor).unwrap();
        let this = self.form(FieldType::Object(class.name), class.value.is_some())?;
        let mut signature = Signature::default();
        if this != Form::REF && method.name == CONSTRUCTOR {
            signature.result = Some(this);
        } else if !method.is_static() {
            signature.parameters.push(this);
        }
        for (index, &parameter) in descriptor.parameters.iter().enumerate() {
            signature.parameters.push(self.form(parameter, method.flat.parameter(index))?);
        }
        if let Some(result) = descriptor.result {
            signature.result = Some(self.form(result, method.flat.result())?);
        }
        Some(signature)
    }

    /// Whether the class passes. Then all of its methods are translated too.
    fn admits(&mut self, bytes: Vec<u8>) -> bool {
        // Only classes that pass are leaked.
        if !ClassFile::parse(&bytes).is_ok_and(|class| class.check_format().is_ok() && verify(&class, self).is_ok()) {
            return false;
        }
        let class = &*Box::leak(Box::new(ClassFile::parse(bytes.leak()).unwrap()));
        if class.value.is_some() && self.learn(class).is_none() {
            return false;
        }
        for method in class.methods.iter().filter(|method| method.code.is_some()) {
            let Some(signature) = self.signature(class, method) else { continue };
            match translate(class, method, &signature, self) {
                Ok(code) => _ = Liveness::of(&code),
                // The runtime refuses such a class before it gets here.
                Err(error) => assert!(error.to_string().contains("no monitor"), "{error}"),
            }
        }
        true
    }
}

impl<'a> Hierarchy<'a> for World {
    fn is_interface(&mut self, _: &str) -> Result<bool, Failure> {
        Ok(false)
    }

    fn is_subclass(&mut self, _: &str, _: &str) -> Result<bool, Failure> {
        Ok(true)
    }

    fn common_superclass(&mut self, _: &str, _: &str) -> Result<&'a str, Failure> {
        Ok(OBJECT)
    }

    fn is_inherited_protected(&mut self, _: &MemberRef) -> bool {
        false
    }
}

impl Resolver for World {
    fn value_layout(&mut self, name: &'static str) -> Result<&'static ValueLayout, Failure> {
        self.0.iter().copied().find(|layout| layout.name == name).ok_or(Failure(0))
    }

    fn check_value_field(&mut self, _: u16) -> Result<(), Failure> {
        Ok(())
    }
}

/// Changes a few bytes, more often than not in the code of a method.
fn mutate(original: &[u8], random: &mut impl Rng) -> Vec<u8> {
    const MAJOR_VERSION: usize = 7;
    let class = ClassFile::parse(original).unwrap();
    let code = class.methods[random.random_range(0..class.methods.len())].code.as_ref().map(|code| code.bytecode);
    let part = code.filter(|_| random.random_bool(0.7)).unwrap_or(original);
    let start = original.element_offset(&part[0]).unwrap();
    let mut bytes = original.to_vec();
    if random.random_bool(0.4) {
        bytes[MAJOR_VERSION] = 49;
    }
    for _ in 0..random.random_range(1..=2) {
        let at = start + random.random_range(0..part.len());
        bytes[at] = match random.random_range(0..3) {
            0 => random.random(),
            1 => bytes[at] ^ 1 << random.random_range(0..8),
            _ => part[random.random_range(0..part.len())],
        };
    }
    bytes
}

#[test]
fn mutants_are_refused_or_translated() {
    let classes = Classes::new();
    classes.compile("Specimen", include_str!("Specimen.java"));
    let originals = ["Specimen$Pair", "Specimen$Nest", "Specimen"].map(|name| fs::read(classes.path(name)).unwrap());
    let mut world = World(Vec::new());
    for original in &originals {
        assert!(world.admits(original.clone()));
        assert!((0..original.len()).all(|length| ClassFile::parse(&original[..length]).is_err()));
    }
    let mutants = std::env::var(MUTANTS_VARIABLE).map_or(MUTANTS, |count| count.parse().unwrap());
    let mut random = TestRng::deterministic_rng(RngAlgorithm::ChaCha);
    let survives =
        |turn: &usize| World(world.0.clone()).admits(mutate(&originals[turn % originals.len()], &mut random));
    let survivors = (0..mutants).filter(survives).count();
    assert!((mutants / 50..mutants / 2).contains(&survivors), "{survivors} of {mutants} mutants passed");
}
