#[macro_use]
extern crate serde_json;
extern crate tinytemplate;

use tinytemplate::TinyTemplate;

#[test]
fn good() {
    let mut templates = TinyTemplate::new();
    templates
        .add_template(
            "days",
            "{{ for day in days }}{day}{{ if @first }}!{{ endif }} {{ endfor }}",
        )
        .unwrap();
    let data = json!({"days": ["Mon", "Tue", "Wed"]});
    assert_eq!(templates.render("days", &data).unwrap(), "Mon! Tue Wed ");
}
