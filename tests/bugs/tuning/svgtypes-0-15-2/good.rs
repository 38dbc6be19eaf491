use svgtypes::{SimplePathSegment, SimplifyingPathParser};

#[test]
fn good() {
    let last = SimplifyingPathParser::from("M 0 0 L 20 20 S 40 50 60 20")
        .last()
        .unwrap()
        .unwrap();
    match last {
        SimplePathSegment::CurveTo { x1, y1, .. } => {
            assert_eq!((x1.round(), y1.round()), (20.0, 20.0));
        }
        other => panic!("expected a curve, got {:?}", other),
    }
}
