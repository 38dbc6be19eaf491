//! One of something for the good run, and one for the bad.

use std::ops::{Index, IndexMut};

use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Good,
    Bad,
}

impl Side {
    /// The good side, then the bad.
    pub fn both() -> impl Iterator<Item = Self> {
        [Self::Good, Self::Bad].into_iter()
    }

    pub fn other(self) -> Self {
        match self {
            Self::Good => Self::Bad,
            Self::Bad => Self::Good,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Hash, Serialize)]
pub struct Pair<T> {
    pub good: T,
    pub bad: T,
}

impl<T> Pair<T> {
    pub fn new(good: T, bad: T) -> Self {
        Self { good, bad }
    }

    pub fn same(value: T) -> Self
    where
        T: Clone,
    {
        Self::new(value.clone(), value)
    }

    pub fn from_fn(mut of: impl FnMut(Side) -> T) -> Self {
        Self::new(of(Side::Good), of(Side::Bad))
    }

    pub fn map<U>(self, mut change: impl FnMut(T) -> U) -> Pair<U> {
        Pair::new(change(self.good), change(self.bad))
    }

    pub fn as_ref(&self) -> Pair<&T> {
        Pair::new(&self.good, &self.bad)
    }

    pub fn any(&self, mut test: impl FnMut(&T) -> bool) -> bool {
        test(&self.good) || test(&self.bad)
    }

    pub fn all(&self, mut test: impl FnMut(&T) -> bool) -> bool {
        test(&self.good) && test(&self.bad)
    }

    pub fn differ(&self) -> bool
    where
        T: PartialEq,
    {
        self.good != self.bad
    }
}

impl<T> Pair<Option<T>> {
    /// The two values, if neither is missing.
    pub fn both(self) -> Option<Pair<T>> {
        Some(Pair::new(self.good?, self.bad?))
    }
}

impl<T> Index<Side> for Pair<T> {
    type Output = T;

    fn index(&self, side: Side) -> &T {
        match side {
            Side::Good => &self.good,
            Side::Bad => &self.bad,
        }
    }
}

impl<T> IndexMut<Side> for Pair<T> {
    fn index_mut(&mut self, side: Side) -> &mut T {
        match side {
            Side::Good => &mut self.good,
            Side::Bad => &mut self.bad,
        }
    }
}
