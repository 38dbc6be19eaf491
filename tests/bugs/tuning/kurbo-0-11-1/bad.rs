use kurbo::{BezPath, PathEl, Point};

#[test]
fn bad() {
    let path = BezPath::from_svg("M3 4 L2.5e2 7").unwrap();
    assert_eq!(path.elements()[1], PathEl::LineTo(Point::new(250.0, 7.0)));
}
