//! Calling back into JavaScript from the engine's threads.

use std::sync::{Arc, mpsc};

use napi::Status;
use napi::bindgen_prelude::FnArgs;
use napi::threadsafe_function::{ThreadsafeFunction, ThreadsafeFunctionCallMode};
use napi_derive::napi;
use serde::{Deserialize, Serialize};
use surefile::{Answer, Approver, Question};

type Message = FnArgs<(String, Option<Responder>)>;

/// A JavaScript function that takes JSON, and a [`Responder`] if an answer is expected.
///
/// It keeps the process alive until it is dropped, unless `IS_WEAK`.
pub(crate) type Callback<const IS_WEAK: bool = false> =
    ThreadsafeFunction<Message, (), Message, Status, false, IS_WEAK>;

/// JavaScript's way to answer a message, at once or later.
#[napi]
pub(crate) struct Responder(mpsc::Sender<String>);

#[napi]
impl Responder {
    /// Wakes the thread that waits for the answer.
    #[napi]
    pub fn respond(&self, json: String) {
        // The waiting thread is gone only if it has its answer already.
        let _ = self.0.send(json);
    }
}

/// Sends a value without waiting. If JavaScript has shut down, there is nobody left to tell.
pub(crate) fn tell(callback: &Callback, value: &impl Serialize) {
    callback.call((to_json(value), None).into(), ThreadsafeFunctionCallMode::NonBlocking);
}

/// Sends a value and waits for the answer. `None` if JavaScript shuts down first.
pub(crate) fn ask<const IS_WEAK: bool, T: for<'a> Deserialize<'a>>(
    callback: &Callback<IS_WEAK>,
    value: &impl Serialize,
) -> Option<T> {
    let (sender, answer) = mpsc::channel();
    callback.call((to_json(value), Some(Responder(sender))).into(), ThreadsafeFunctionCallMode::NonBlocking);
    serde_json::from_str(&answer.recv().ok()?).ok()
}

pub(crate) fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("results have no key that is not a string")
}

/// Puts the engine's questions to JavaScript. Anything but a clear yes is a no.
pub(crate) fn approver(callback: Arc<Callback>) -> impl Approver {
    move |question: &Question| match ask::<false, (String, Option<String>)>(&callback, question) {
        Some((word, _)) if word == "once" => Answer::Once,
        Some((word, _)) if word == "always" => Answer::Always,
        Some((word, reason)) if word == "no" => Answer::No(reason),
        _ => Answer::Dismissed,
    }
}

/// A mistake of the host program, which `lib/` throws as a `TypeError`.
pub(crate) fn misuse(cause: impl ToString) -> napi::Error {
    napi::Error::new(Status::InvalidArg, cause.to_string())
}
