"""Fine-tune a language model with LoRA and Hugging Face's Trainer, as one would on CUDA."""

import argparse
import sys
from pathlib import Path

from peft import LoraConfig, get_peft_model
from text_data import TEXT_FILE_HELP, read_text
from transformers import AutoModelForCausalLM, AutoTokenizer, Trainer, TrainingArguments, set_seed

import lazytensor as lt
import lazytensor.torch

CONTEXT, BATCH, HELD_OUT = 64, 4, 16


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text_file", nargs="?", type=Path, help=TEXT_FILE_HELP)
    parser.add_argument("--model", default="distilbert/distilgpt2", help="a hub name or a folder")
    parser.add_argument("--steps", type=int, default=50)
    parser.add_argument("--bf16", action="store_true", help="train under autocast")
    parser.add_argument("--output", default="lora", help="the folder for checkpoints")
    parser.add_argument("--resume", action="store_true", help="go on from the last checkpoint")
    options = parser.parse_args()
    if options.steps < 1:
        parser.error("--steps must be at least 1")

    text = read_text(options.text_file)
    ids = AutoTokenizer.from_pretrained(options.model)(text, verbose=False).input_ids
    rows = [ids[start : start + CONTEXT] for start in range(0, len(ids) - CONTEXT + 1, CONTEXT)]
    if len(rows) < HELD_OUT + BATCH:
        sys.exit(f"the text has {len(ids)} tokens, and {(HELD_OUT + BATCH) * CONTEXT} are needed")
    examples = [{"input_ids": row, "labels": row} for row in rows]

    set_seed(0)
    # The Trainer follows the model, so this is the only line that names the device.
    model = AutoModelForCausalLM.from_pretrained(options.model, device_map="lazytensor")
    model = get_peft_model(model, LoraConfig(r=8, lora_alpha=16, task_type="CAUSAL_LM"))
    arguments = TrainingArguments(
        options.output,
        max_steps=options.steps,
        learning_rate=1e-3,
        bf16=options.bf16,
        per_device_train_batch_size=BATCH,
        per_device_eval_batch_size=BATCH,
        logging_steps=10,
        save_steps=25,
        report_to=[],
    )
    trainer = Trainer(
        model, arguments, train_dataset=examples[HELD_OUT:], eval_dataset=examples[:HELD_OUT]
    )
    before = trainer.evaluate()["eval_loss"]
    trainer.train(resume_from_checkpoint=options.resume)
    print(f"held-out loss: {before:.3f} before, {trainer.evaluate()['eval_loss']:.3f} after")
    trainer.save_model()
    print(f"\n{lt.metrics.report()}")


if __name__ == "__main__":
    main()
