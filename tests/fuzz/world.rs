//! Takes a class through the parser, the verifier and the translator, without a VM.

use byval::classfile::{CONSTRUCTOR, ClassFile, FieldType, MemberRef, MethodDescriptor, MethodInfo, OBJECT};
use byval::code::{Failure, Hierarchy, Liveness, Resolver, translate, verify};
use byval::layout::{ClassWord, Form, Signature, ValueLayout};

/// A world in which every class extends every other, so that mutants get as far as they can.
#[derive(Clone, Default)]
pub struct World(Vec<&'static ValueLayout>);

impl World {
    fn learn(&mut self, class: &ClassFile<'static>) -> Option<&'static ValueLayout> {
        let fields = class.fields.iter().filter(|field| !field.is_static());
        let fields = fields.map(|field| {
            Some((field.name, field.descriptor, self.form(FieldType::parse(field.descriptor).ok()?, field.flat)?))
        });
        // SAFETY: there is no runtime here to be asked for the class.
        let word = unsafe { ClassWord::from_bits(0) };
        let layout = ValueLayout::new(class.name, word, false, fields.collect::<Option<Vec<_>>>()?).ok()?;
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
    pub fn admits(&mut self, bytes: Vec<u8>) -> bool {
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
                // The runtime refuses a lock on a value before it gets here, and a frame has a stated limit.
                Err(error) => {
                    assert!(
                        ["no monitor", "The frame needs"].iter().any(|it| error.to_string().contains(it)),
                        "{error}"
                    )
                }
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
