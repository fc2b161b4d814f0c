//! Calls: finding the method, by what is known or by what the profile has seen.
//!
//! A site that has seen up to four classes tests for each and calls or inlines its method. One whose method has no
//! override in any loaded class relies on that. All others go through the table or the lookup cache.

use super::{Builder, Refusal};
use crate::code::{Condition, Reg};
use crate::jit::helpers;
use crate::jit::ir::{Op, Question, SignatureRef, Value};
use crate::layout::{Kind, Scalar, Signature};
use crate::runtime::{Assumption, Callee, Class, MemberKind, Method, Receivers};

/// At a site with more classes than its profile can hold, one gets a test of its own from this share of the calls on.
const DOMINANT_SHARE: f32 = 0.35;

/// A call instruction and its arguments.
pub(super) struct Site {
    pub args: Reg,
    pub signature: &'static Signature,
    pub arguments: Vec<Value>,
    receivers: &'static Receivers,
    named_interface: Option<&'static Class>,
}

type Results = Result<Vec<Value>, Refusal>;

impl Builder {
    pub(super) fn call(&mut self, args: Reg, index: usize) -> Results {
        let (state, signature) = (&self.body().calls[index], &self.body().code.calls[index].signature);
        let arguments = self.get_run(args, signature.argument_width());
        let named_interface = state.link.get().and_then(|link| link.named_interface);
        let site = Site { args, signature, arguments, receivers: &state.receivers, named_interface };
        let Some(link) = state.link.get() else {
            let method = self.unlinked()[0];
            return Ok(self.call_address(method, &site));
        };
        link.initializes.inspect(|class| self.initialize(class));
        if link.checks_receiver {
            self.require_non_null(site.arguments[0]);
        }
        self.dispatch(link.callee, &site)
    }

    fn dispatch(&mut self, callee: Callee, site: &Site) -> Results {
        let constant = |argument: Option<&Value>| self.constant_object(*argument?);
        let resolved = match callee {
            Callee::Direct(method) => return self.call_method(method, site),
            Callee::Virtual(declared) | Callee::Interface(declared) => return self.select(callee, declared, site),
            Callee::Handle => constant(site.arguments.first())
                .and_then(|handle| {
                    self.peek(|| Callee::of_handle(handle).inspect(|entry| self.depend_on(entry.class())))
                })
                .map(Callee::Direct),
            Callee::Member(kind) => constant(site.arguments.last()).and_then(|member| Callee::of_member(member, kind)),
        };
        if matches!(callee, Callee::Member(kind) if kind != MemberKind::Static) {
            self.require_non_null(site.arguments[0]);
        }
        if let Some(resolved) = resolved {
            return self.dispatch(resolved, site);
        }
        let last = site.arguments[site.arguments.len() - 1];
        let (receiver, member) = match callee {
            Callee::Member(MemberKind::Static) => (self.graph.constant(Kind::Ref, 0), last),
            Callee::Member(_) => (site.arguments[0], last),
            _ => (site.arguments[0], self.graph.constant(Kind::Ref, 0)),
        };
        let method = self.throwing(helpers::select_for_handle(callee), Kind::Long, &[receiver, member]);
        Ok(self.call_address(method, site))
    }

    fn select(&mut self, callee: Callee, declared: &'static Method, site: &Site) -> Results {
        let receiver = self.require_non_null(site.arguments[0]);
        if let Some(method) = self.exact_class(receiver).and_then(|class| callee.select_for(class)) {
            return self.call_method(method, site);
        }
        if !self.speculation.guards() {
            return Ok(self.call_through_table(callee, site));
        }
        // Those that the code turns out not to test for are needed only until then.
        let (seen, _alive) = self.peek(|| {
            let seen = site.receivers.classes();
            let alive = Vec::from_iter(seen.iter().map(|(class, _)| class.arena.keep()));
            (seen, alive)
        });
        let others = site.receivers.others();
        let inherited = self.bound(receiver).and_then(|bound| callee.select_for(bound)).unwrap_or(declared);
        let is_alone = matches!(callee, Callee::Virtual(_)) && !inherited.is_overridden() && !inherited.is_abstract();
        if is_alone && seen.len() != 1 {
            if inherited.class().is_interface() {
                // A class can inherit another default method without declaring anything.
                let (entry, address) = (self.table_entry(callee, receiver), self.address_of(inherited));
                let is_expected = self.cursor().compare(Condition::Equal, entry, address);
                self.assume(is_expected);
            } else {
                self.rely_on(Assumption::NotOverridden(inherited));
            }
            return self.call_method(inherited, site);
        }

        let mut left = seen.iter().map(|row| row.1 as f32).sum::<f32>() + others as f32 + 1.0;
        let bound = self.bound(receiver);
        let is_possible = |class: &'static Class| bound.is_none_or(|bound| class.is_subtype_of(bound));
        let candidates =
            seen.iter().filter(|row| is_possible(row.0) && (others == 0 || row.1 as f32 >= DOMINANT_SHARE * left));
        let candidates: Vec<_> =
            candidates.map(|&(class, count)| (class, count as f32, callee.select_for(class))).collect();
        let is_complete =
            others == 0 && !candidates.is_empty() && candidates.iter().all(|candidate| candidate.2.is_some());

        let mut outcomes = Vec::new();
        for (index, &(class, count, method)) in candidates.iter().enumerate() {
            let Some(method) = method else { continue };
            self.peek(|| self.depend_on(class));
            if is_complete && index + 1 == candidates.len() {
                self.assume_class(receiver, class);
                let results = self.call_method(method, site)?;
                outcomes.extend(self.yield_path(&results));
                break;
            }
            let has_class = self.has_class(receiver, class);
            let rest = self.split(has_class, count / left);
            self.path.learn_class(receiver, class);
            let results = self.call_method(method, site)?;
            outcomes.extend(self.yield_path(&results));
            (self.path, left) = (rest, left - count);
        }
        if !self.path.is_dead {
            let results = self.call_through_table(callee, site);
            outcomes.extend(self.yield_path(&results));
        }
        Ok(self.join_results(outcomes).unwrap_or_default())
    }

    fn table_entry(&mut self, callee: Callee, receiver: Value) -> Value {
        let word = self.class_word(receiver);
        match callee {
            Callee::Virtual(method) => {
                self.cursor().class_field(Scalar::Long, word, Class::vtable_offset(method.slot() as u32))
            }
            Callee::Interface(method) => {
                let entry = self.cursor().add(Op::Lookup(Question::Implementation(method)), Kind::Long, &[word]);
                let is_found = self.cursor().is_nonzero(entry);
                self.require(is_found);
                entry
            }
            _ => unreachable!("{callee:?} has no table"),
        }
    }

    fn call_through_table(&mut self, callee: Callee, site: &Site) -> Vec<Value> {
        self.require_named_interface(site);
        let method = self.table_entry(callee, site.arguments[0]);
        self.call_address(method, site)
    }

    /// This comes after the tests for the receiver's class, which mostly decide it.
    fn require_named_interface(&mut self, site: &Site) {
        if let Some(interface) = site.named_interface {
            let implements = self.is_instance(site.arguments[0], interface);
            self.require(implements);
        }
    }

    fn address_of(&mut self, method: &'static Method) -> Value {
        self.graph.constant(Kind::Long, std::ptr::from_ref(method) as u64)
    }

    fn call_method(&mut self, method: &'static Method, site: &Site) -> Results {
        self.require_named_interface(site);
        if self.path.is_dead {
            return Ok(Vec::new());
        } else if let Some(results) = self.intrinsic(method, &site.arguments) {
            return Ok(results);
        } else if let Some(results) = self.inline(method, site)? {
            return Ok(results);
        }
        let address = self.address_of(method);
        let results = self.call_address(address, site);
        if let (&[result], Some(declared), false) =
            (&results[..], method.parsed_descriptor().result, method.marks.result())
        {
            self.declare(result, method.class(), declared);
        }
        Ok(results)
    }

    fn call_address(&mut self, method: Value, site: &Site) -> Vec<Value> {
        let op = Op::Call { signature: SignatureRef(site.signature), is_caught: self.catches() };
        self.invoke(op, &[&[method], &site.arguments[..]].concat(), site.signature.result_kinds())
    }
}
