class FindingsController < ApplicationController
  def index
    render json: Finding.order(:id)
  end

  def show
    render json: finding
  end

  def photo
    send_data finding.photo_bytes
  end

  def create
    render json: Finding.create!(finding_params), status: :created
  end

  def update
    render json: finding.tap { |record| record.update!(finding_params) }
  end

  def destroy
    finding.destroy
  end

  private

  def finding
    Finding.find(params[:id])
  end

  def finding_params
    params.require(:finding).permit(:title, :urgent, :photo, tag_ids: [], place: [:room], parts: [:name, :note])
  end
end
