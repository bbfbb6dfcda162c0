#[graceful::worker(every = "1m")]
async fn sweep() {
    let count = std::rc::Rc::new(0);
    async {}.await;
    drop(count);
}

fn main() {}
