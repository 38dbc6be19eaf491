use minijinja::context;

#[test]
fn bad() {
    let defaults = context! { width => 80 };
    let merged = context! { colour => "red", ..defaults };
    assert_eq!(merged, context! { colour => "red", width => 80 });
}
