//! Constraints and bodies of inline asm.

use quickcheck::{Arbitrary, Gen, QuickCheck};
use wavecheck_ir::{Constraint, Constraints, InlineAsm, Place, RegFile, RegRange, Role};

#[derive(Clone, Debug)]
struct Any(Constraint);

fn range(g: &mut Gen) -> RegRange {
    RegRange {
        file: *g.choose(RegFile::ALL).unwrap(),
        first: u32::arbitrary(g) % 64,
        count: 1 + u32::arbitrary(g) % 32,
    }
}

impl Arbitrary for Any {
    fn arbitrary(g: &mut Gen) -> Self {
        let role = *g
            .choose(&[
                Role::Input,
                Role::Output { early_clobber: false },
                Role::Output { early_clobber: true },
            ])
            .unwrap();
        let (file, range) = (*g.choose(RegFile::ALL).unwrap(), range(g));
        let choices = [
            Constraint::new(role, Place::File(file)),
            Constraint::new(role, Place::VgprOrAgpr),
            Constraint::new(role, Place::Physical(range)),
            Constraint::new(role, Place::Choice(vec![Place::File(file), Place::Immediate("DA".into())])),
            Constraint::new(Role::Input, Place::Tied(range.first)),
            Constraint::new(Role::Input, Place::Immediate("n".into())),
            Constraint {
                indirect: true,
                commutative: true,
                ..Constraint::new(role, Place::Other("m".into()))
            },
            Constraint::new(Role::Clobber, Place::Physical(range)),
            Constraint::new(Role::Clobber, Place::Named("memory".into())),
        ];
        Self(g.choose(&choices).unwrap().clone())
    }
}

#[test]
fn constraints_survive_printing() {
    fn law(list: Vec<Any>) -> bool {
        let constraints = Constraints(list.into_iter().map(|any| any.0).collect());
        constraints.to_string().parse() == Ok(constraints)
    }
    QuickCheck::new().rng(Gen::from_size_and_seed(100, 1)).quickcheck(law as fn(_) -> _);
}

#[test]
fn ranges_overlap_when_they_share_a_register() {
    let mut g = Gen::from_size_and_seed(8, 1);
    for _ in 0..1000 {
        let (a, b) = (range(&mut g), range(&mut g));
        assert_eq!(a.overlaps(b), a.file == b.file && a.indices().any(|index| b.indices().contains(&index)));
    }
}

#[test]
fn a_body_is_filled_in() {
    let expand = |text: &str| {
        let asm = InlineAsm { text: text.into(), ..InlineAsm::default() };
        asm.expand(7, |index, modifier| (index < 11).then(|| format!("v{index}{}", modifier.unwrap_or('_'))))
    };
    assert_eq!(expand("a $0,${10},${1:c} $$ L${:uid} $(x$|y$99$)").unwrap(), "a v0_,v10_,v1c $ L7 x");
    for text in ["$11", "$", "${0", "$x"] {
        assert!(expand(text).is_err(), "{text}");
    }
}
