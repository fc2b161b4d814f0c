//! The exception for a null that is offered where a plain value belongs. It often comes from data, as a property that a
//! JSON text lacks, so it names the class and the place.

use std::fmt::Display;

use crate::code::{Instr, Pc, Reg};
use crate::layout::ValueLayout;
use crate::runtime::metadata::method::Origin;
use crate::runtime::{Body, Class, Fault, Field, Method, Thread, Thrown};

impl Thread {
    #[cold]
    fn refuse_null(&'static self, value: &ValueLayout, action: impl Display) -> Thrown {
        let class = Class::from_word(value.class);
        self.throw(Fault::NullPointer, format!("Cannot {action}: a {class} cannot be null unless it is @Boxed"))
    }

    /// For a field, or else an array's element.
    #[cold]
    pub fn refuse_null_in(&'static self, value: &ValueLayout, field: Option<&Field>) -> Thrown {
        match field {
            Some(field) => self.refuse_null(value, format_args!("assign null to field \"{field}\"")),
            None => self.refuse_null(value, format_args!("store null in a {}[]", Class::from_word(value.class))),
        }
    }

    /// For the `Unbox` at `pc`.
    #[cold]
    pub fn refuse_to_unbox_null(&'static self, value: &ValueLayout, body: &Body, pc: Pc) -> Thrown {
        let method = body.method;
        let Origin::Adapter { callee, .. } = method.origin else {
            // The message for code that a trace shows is worked out from its bytecode, if anyone asks.
            return match body.is_hidden {
                true => self.refuse_null(value, format_args!("unbox null in \"{}\"", short_name(method))),
                false => self.throw_bare(Fault::NullPointer),
            };
        };
        let target = callee.method().map(Method::declared);
        let name = target.map_or("a method handle".to_owned(), |target| format!("\"{}\"", short_name(target)));
        match (body.code.instrs[pc.index()], body.is_before_call(pc)) {
            (Instr::Unbox { .. }, true) if body.unboxes_receiver(pc) => {
                self.refuse_null(value, format_args!("invoke {name} on null"))
            }
            (Instr::Unbox { src, .. }, true) => {
                let index = parameter_in(body, src);
                let parameter = target.and_then(|target| parameter_name(target, index));
                let parameter = parameter.map_or((index + 1).to_string(), |name| format!("\"{name}\""));
                self.refuse_null(value, format_args!("pass null as parameter {parameter} of {name}"))
            }
            _ => self.refuse_null(value, format_args!("take null as the result of {name}")),
        }
    }
}

fn short_name(method: &Method) -> String {
    if method.is_constructor() {
        format!("new {}", method.class())
    } else {
        format!("{}.{}", method.class(), method.name)
    }
}

/// Which of the descriptor's parameters arrives in a slot.
fn parameter_in(adapter: &Body, slot: Reg) -> usize {
    let mut forms = adapter.signature.parameters.iter();
    let (mut position, mut next_slot) = (0, 0);
    while let Some(form) = forms.next().filter(|_| next_slot < slot.index()) {
        next_slot += form.width();
        position += 1;
    }
    position - usize::from(adapter.method.has_receiver())
}

fn parameter_name(method: &Method, index: usize) -> Option<&'static str> {
    let (file, info) = (method.class().file()?, method.info()?);
    let recorded = file.method_parameters(info).and_then(|parameters| parameters.get(index)?.name);
    recorded.or_else(|| {
        let earlier = method.parsed_descriptor().parameters.iter().take(index).map(|each| each.words()).sum::<usize>();
        let local = usize::from(!method.is_static()) + earlier;
        let variables = info.code.as_ref()?.local_variables(&file.pool);
        variables.iter().find(|it| it.start == 0 && usize::from(it.index) == local).map(|it| it.name)
    })
}
