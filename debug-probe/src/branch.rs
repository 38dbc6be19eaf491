//! Decisions inside a probed function, and a stable stand-in for the traits behind `?`.

use std::convert::Infallible;
use std::ops::ControlFlow::{self, Break, Continue};
use std::task::Poll;

use crate::site::Site;
use crate::{call, record};

/// Records that decision `id` took an arm.
pub fn branch(decisions: &'static [Site], id: usize, arm: usize) {
    if let (Some(call), Some(site)) = (call::current(), decisions.get(id)) {
        record::branch(site, call, arm);
    }
}

/// Passes on the operand of a `?`, and records the decision if it is about to return.
pub fn tried<T: Try>(operand: T, decisions: &'static [Site], id: usize) -> T {
    if operand.returns_early() {
        branch(decisions, id, 0);
    }
    operand
}

/// `core::ops::Try`, for each type that has it on stable Rust.
pub trait Try {
    /// What `?` gives.
    type Output;
    /// What `?` returns, before conversion.
    type Residual;

    /// Whether `?` would return.
    fn returns_early(&self) -> bool;

    /// What `?` would do.
    fn branch(self) -> ControlFlow<Self::Residual, Self::Output>;
}

/// `core::ops::FromResidual`, likewise.
pub trait FromResidual<R> {
    /// The value that `?` returns.
    fn from_residual(residual: R) -> Self;
}

/// The residual of a `Result`.
pub struct Failed<E>(E);

impl<T, E> Try for Result<T, E> {
    type Output = T;
    type Residual = Failed<E>;

    fn returns_early(&self) -> bool {
        self.is_err()
    }

    fn branch(self) -> ControlFlow<Failed<E>, T> {
        self.map_or_else(|error| Break(Failed(error)), Continue)
    }
}

impl<T> Try for Option<T> {
    type Output = T;
    type Residual = Option<Infallible>;

    fn returns_early(&self) -> bool {
        self.is_none()
    }

    fn branch(self) -> ControlFlow<Self::Residual, T> {
        self.map_or(Break(None), Continue)
    }
}

impl<B, C> Try for ControlFlow<B, C> {
    type Output = C;
    type Residual = ControlFlow<B, Infallible>;

    fn returns_early(&self) -> bool {
        self.is_break()
    }

    fn branch(self) -> ControlFlow<Self::Residual, C> {
        match self {
            Continue(value) => Continue(value),
            Break(value) => Break(Break(value)),
        }
    }
}

impl<T, E> Try for Poll<Result<T, E>> {
    type Output = Poll<T>;
    type Residual = Failed<E>;

    fn returns_early(&self) -> bool {
        matches!(self, Poll::Ready(Err(_)))
    }

    fn branch(self) -> ControlFlow<Failed<E>, Poll<T>> {
        let as_result = || Ok(self?);
        as_result().branch()
    }
}

impl<T, E> Try for Poll<Option<Result<T, E>>> {
    type Output = Poll<Option<T>>;
    type Residual = Failed<E>;

    fn returns_early(&self) -> bool {
        matches!(self, Poll::Ready(Some(Err(_))))
    }

    fn branch(self) -> ControlFlow<Failed<E>, Poll<Option<T>>> {
        let as_result = || Ok(self?);
        as_result().branch()
    }
}

impl<T, E, F: From<E>> FromResidual<Failed<E>> for Result<T, F> {
    // As in `core`: an error type may note where it was converted.
    #[track_caller]
    fn from_residual(Failed(error): Failed<E>) -> Self {
        Err(F::from(error))
    }
}

impl<T, E, F: From<E>> FromResidual<Failed<E>> for Poll<Result<T, F>> {
    fn from_residual(Failed(error): Failed<E>) -> Self {
        Poll::Ready(Err(F::from(error)))
    }
}

impl<T, E, F: From<E>> FromResidual<Failed<E>> for Poll<Option<Result<T, F>>> {
    fn from_residual(Failed(error): Failed<E>) -> Self {
        Poll::Ready(Some(Err(F::from(error))))
    }
}

impl<T> FromResidual<Option<Infallible>> for Option<T> {
    fn from_residual(_: Option<Infallible>) -> Self {
        None
    }
}

impl<B, C> FromResidual<ControlFlow<B, Infallible>> for ControlFlow<B, C> {
    fn from_residual(residual: ControlFlow<B, Infallible>) -> Self {
        match residual {
            Break(value) => Break(value),
            Continue(never) => match never {},
        }
    }
}
