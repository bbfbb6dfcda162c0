mod audit {
    #[graceful::on_shutdown(phase = "flush", timeout = "4s")]
    async fn flush_audit() {}

    #[graceful::on_shutdown(phase = "flush", timeout = "1s")]
    async fn flush_metrics() {}
}

#[graceful::on_shutdown(phase = "release")]
fn unlock() {}

#[graceful::on_shutdown(phase = "close", order = 1, timeout = "3s")]
async fn close_db() {}

#[graceful::main(drain = "25s", grace = "30s")]
async fn main() {}
